"""Boolean searches, from text to a tree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple, TypeAlias

from rejudge._runtime.errors import quoted

MOST_CHARACTERS = 10_000
MOST_TERMS = 200
MOST_DEPTH = 50

_MOST_TOKENS_IN_CODE = 16
_OPERATORS = ("AND", "OR", "NOT")
_TOKEN = re.compile(
    r"""(?P<bracket>[()])
      | "(?P<double>(?:[^"]|"")*)"
      | '(?P<single>(?:[^']|'')*)'
      | “(?P<curly>[^”]*)”
      | (?P<unclosed>["'“])
      | (?P<word>[^\s()"“]+)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Operation:
    """NOT has one operand; AND and OR have two or more."""

    operator: Literal["AND", "OR", "NOT"]
    operands: tuple["Tree", ...]


Tree: TypeAlias = Operation | int


class SearchError(ValueError):
    """A search cannot be used. The message says where in it, and what to do."""


class _Token(NamedTuple):
    kind: str  # an operator, a bracket, "word", "quoted" or "end"
    text: str
    start: int


def parse(text: str, codes: Mapping[str, int]) -> Tree:
    """The tree of a search, with codes as their numbers. NOT binds tightest, and OR loosest."""
    if text in codes:
        return codes[text]
    if len(text) > MOST_CHARACTERS:
        raise SearchError(
            f"It has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Split it."
        )
    return _Parser(text, codes).search()


def written(code: str) -> str:
    """A code as a search must spell it."""
    if re.fullmatch(r"[\w.-]+", code) and code.upper() not in _OPERATORS:
        return code
    return '"' + code.replace('"', '""') + '"'


def _fault(start: int, problem: str) -> SearchError:
    return SearchError(f"At position {start + 1}, {problem}")


def _tokens(text: str) -> list[_Token]:
    """Neighbouring bare words make one name, since codes often have spaces."""
    tokens: list[_Token] = []
    for match in _TOKEN.finditer(text):
        group = match.lastgroup or ""
        value, start = match[group], match.start()
        if group == "unclosed":
            raise _fault(start, "a quotation mark is never closed. Close it.")
        if group == "bracket" or (group == "word" and value.upper() in _OPERATORS):
            tokens.append(_Token(value.upper(), value, start))
        elif group != "word":
            tokens.append(_Token("quoted", value.replace(2 * text[start], text[start]), start))
        elif tokens and tokens[-1].kind == "word":
            start = tokens.pop().start
            tokens.append(_Token("word", text[start : match.end()], start))
        else:
            tokens.append(_Token("word", value, start))
    return [*tokens, _Token("end", "", len(text))]


class _Parser:
    def __init__(self, text: str, codes: Mapping[str, int]) -> None:
        self._ahead = _tokens(text)[::-1]
        self._text, self._codes = text, codes
        self._terms = 0
        self._unknown: _Token | None = None

    def search(self) -> Tree:
        tree = self._any_of(0)
        token = self._ahead.pop()
        if token.kind == ")":
            raise _fault(token.start, "a bracket closes that was never opened. Remove it.")
        if token.kind != "end":
            raise _no_operator(token)
        if self._unknown is not None:
            raise _unknown_code(self._unknown, self._codes)
        return tree

    def _any_of(self, depth: int) -> Tree:
        operands = [self._all_of(depth)]
        while self._takes("OR"):
            operands.append(self._all_of(depth))
        return operands[0] if len(operands) == 1 else Operation("OR", tuple(operands))

    def _all_of(self, depth: int) -> Tree:
        operands = [self._operand(depth)]
        # Library catalogues write "a NOT b" for "a AND NOT b".
        while self._takes("AND") or self._ahead[-1].kind == "NOT":
            operands.append(self._operand(depth))
        return operands[0] if len(operands) == 1 else Operation("AND", tuple(operands))

    def _operand(self, depth: int) -> Tree:
        token = self._whole_code() or self._ahead.pop()
        if depth > MOST_DEPTH:
            raise _fault(token.start, f"brackets and NOT nest over {MOST_DEPTH} deep. Flatten it.")
        if token.kind == "NOT":
            return Operation("NOT", (self._operand(depth + 1),))
        if token.kind == "(":
            tree = self._any_of(depth + 1)
            if self._ahead[-1].kind == "end":
                raise _fault(token.start, "a bracket is never closed. Add ')'.")
            if not self._takes(")"):
                raise _no_operator(self._ahead[-1])
            return tree
        if token.kind == "end":
            raise _fault(token.start, "the search ends where a code should follow. Add one.")
        if token.kind not in ("word", "quoted"):
            raise _fault(token.start, f"{quoted(token.text)} stands where a code should. Add one.")
        return self._code(token)

    def _whole_code(self) -> _Token | None:
        """The longest run of tokens that spells a code, such as `Fees and charges (late)`."""
        ahead, start = self._ahead, self._ahead[-1].start
        for count in range(min(_MOST_TOKENS_IN_CODE, len(ahead) - 1), 1, -1):
            name = self._text[start : ahead[-count - 1].start].rstrip()
            if name in self._codes:
                del ahead[-count:]
                return _Token("quoted", name, start)
        return None

    def _code(self, token: _Token) -> int:
        self._terms += 1
        if self._terms > MOST_TERMS:
            raise _fault(
                token.start, f"the search passes the limit of {MOST_TERMS} codes. Split it."
            )
        if token.text not in self._codes:
            # Faults of grammar are reported first, since they can be why a name looks wrong.
            self._unknown = self._unknown or token
        return self._codes.get(token.text, -1)

    def _takes(self, kind: str) -> bool:
        return self._ahead[-1].kind == kind and bool(self._ahead.pop())


def _no_operator(token: _Token) -> SearchError:
    return _fault(
        token.start,
        f"AND or OR is missing before {quoted(token.text)}. Add one, or put the whole code in"
        " quotation marks.",
    )


def _unknown_code(token: _Token, codes: Mapping[str, int]) -> SearchError:
    problem = f"{quoted(token.text)} is not a code."
    words = token.text.split()
    if len(words) > 1 and words[0] in codes and words[-1] in codes:
        return _fault(token.start, f"{problem} Join codes with AND, OR or NOT.")
    folded = {code.casefold(): code for code in codes}
    wanted = token.text.casefold()[:200]
    # The cutoff lets difflib skip most of a large codebook; it is dropped only if nothing is near.
    nearest = get_close_matches(wanted, folded, n=1) or get_close_matches(wanted, folded, 1, 0.3)
    if nearest:
        problem += f" Did you mean {quoted(folded[nearest[0]])}?"
    return _fault(token.start, f"{problem} If nobody used the code, list it in --codebook.")
