// The searchable list of codes. Only a few screens of it are ever drawn at once.

import { byId } from "./page.js";

const BATCH = 60;

// Letters that Unicode does not take apart into a plain letter and an accent.
const PLAIN = { ø: "o", ł: "l", ß: "ss", œ: "oe", æ: "ae", đ: "d", ð: "d", þ: "th", ı: "i", ħ: "h", ŧ: "t", ŋ: "n", ς: "σ" };

// Text as it is typed on any keyboard: no case, accents or quotes, and spaces between words.
const fold = (text) =>
  text
    .replace(/['"`´ʻʼ‘-‟′«»]/g, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\u00ad]/g, "")
    .replace(/[^\0-\x7f]/g, (letter) => PLAIN[letter] ?? letter)
    .replace(/\p{Pd}/gu, "-")
    .replace(/[\s,;、،]+/g, " ");

export function entryLabel(code, description) {
  const label = Object.assign(document.createElement("span"), { className: "entry", dir: "auto" });
  const name = Object.assign(document.createElement("b"), { textContent: code });
  label.append(name, " ", Object.assign(document.createElement("span"), { textContent: description }));
  return label;
}

// The entries that hold every word: the code itself, then codes that begin so, then entries with
// a word that does, then the rest, each in the codebook's order.
function matching(entries, query) {
  const phrase = fold(query).trim();
  if (!phrase) return entries;
  const words = phrase.split(/\s+/);
  const tiers = [[], [], [], []];
  for (const entry of entries) {
    if (!words.every((word) => entry.text.includes(word))) continue;
    if (entry.key.startsWith(phrase)) tiers[entry.key === phrase ? 0 : 1].push(entry);
    else tiers[entry.text.includes(` ${phrase}`) ? 2 : 3].push(entry);
  }
  return tiers.flat();
}

// `pairs` holds each code with its description. Returns a function that redraws the ticks.
export function showCodebook(pairs, { isChosen, toggle }) {
  const search = byId("search");
  const list = byId("matches");
  const entries = pairs.map(([code, description]) => ({
    code,
    description,
    key: fold(code),
    text: fold(`${code} ${description}`),
  }));
  let matches = [];
  let active = -1;

  const tick = (option, index) => option.setAttribute("aria-selected", isChosen(matches[index].code));

  function drawMore() {
    const start = list.children.length;
    matches.slice(start, start + BATCH).forEach(({ code, description }, offset) => {
      const option = Object.assign(document.createElement("li"), { id: `match-${start + offset}` });
      option.setAttribute("role", "option");
      option.setAttribute("aria-posinset", start + offset + 1);
      option.setAttribute("aria-setsize", matches.length);
      option.append(entryLabel(code, description));
      tick(option, start + offset);
      list.append(option);
    });
  }

  function activate(index) {
    list.children[active]?.classList.remove("active");
    active = Math.min(matches.length - 1, index);
    if (active >= list.children.length) drawMore();
    const option = list.children[active];
    option?.classList.add("active");
    search.setAttribute("aria-activedescendant", option?.id ?? "");
    return option;
  }

  function filter() {
    matches = matching(entries, search.value);
    list.replaceChildren();
    list.scrollTop = 0;
    drawMore();
    activate(search.value.trim() ? 0 : -1);
    const [some, all] = [matches.length, entries.length].map((count) => count.toLocaleString("en"));
    byId("found").textContent = matches.length ? `${some} of ${all} codes.` : "No code matches.";
  }

  search.addEventListener("input", filter);
  search.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 6, PageUp: -6 }[event.key];
    if (steps) {
      activate(Math.max(0, active + steps))?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && active >= 0) {
      toggle(matches[active].code);
      search.select(); // typing now starts the next search
    } else if (event.key === "Escape") {
      search.value = "";
      filter();
    } else {
      return;
    }
    event.preventDefault();
  });
  let pointerType = "";
  list.addEventListener("pointerdown", (event) => (pointerType = event.pointerType));
  list.addEventListener("mousedown", (event) => event.target !== list && event.preventDefault());
  list.addEventListener("click", (event) => {
    const index = [...list.children].indexOf(event.target.closest("li"));
    if (index < 0) return;
    activate(index);
    toggle(matches[index].code);
    // Typing now starts the next search, but a tap must not call up a phone's keyboard.
    if (pointerType === "mouse") search.focus({ preventScroll: true });
    if (document.activeElement === search) search.select();
  });
  list.addEventListener("scroll", () => {
    if (list.scrollTop + 3 * list.clientHeight > list.scrollHeight) drawMore();
  });

  filter();
  return () => [...list.children].forEach(tick);
}
