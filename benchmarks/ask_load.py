"""`rejudge ask` against a stand-in on loopback: its rate, and what two kills do to it.

    python benchmarks/ask_load.py [--judgments 10000] [--concurrency 50] [--delay 0.2]

The ideal rate is the calls at once divided by the delay. The stand-in answers at random and keeps
its own notes, with which the database is compared after each kill and at the end.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from ask.stand_in import stand_in, study_file
from collect.studies import query

PRICES = {"input_price": 0.15, "output_price": 0.6}


def stored_answers(database):
    """Each answered task, as its question and first option, with the letter of its winner."""
    rows = query(
        database,
        "SELECT subject, group_concat(item), max(iif(rank = 1, char(64 + shown), '')) FROM "
        "(SELECT * FROM tasks JOIN task_items USING (task) WHERE answered_at NOTNULL "
        "ORDER BY task, shown) GROUP BY task",
    )
    return [((question, items[7] + items[-1]), winner) for question, items, winner in rows]


def run(folder, options, kills):
    def reply(call):
        texts = list(call.options.values())
        name = (f"q{texts[0].split()[-1]}", "".join("xyz"[int(text[0]) - 1] for text in texts))
        sent[name].append(random.choice("AB"))
        return {"winner": sent[name][-1]}

    sent, questions = defaultdict(list), -(-options.judgments // 6)
    due, database, kept = 6 * questions, folder / "study.sqlite", set()
    with stand_in(reply, options.delay) as server:
        model = {"concurrency": options.concurrency, **PRICES}
        path = study_file(folder, server.url, size=questions, group=2, models=[model])
        command = [sys.executable, "-m", "rejudge", "ask", path, "--json", "--max-cost", "1000"]
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        for kill in range(1, kills + 1):
            with subprocess.Popen([*command, "--quiet"]) as process:
                while len(server.calls) < due * kill / (kills + 1) and process.poll() is None:
                    time.sleep(0.01)
                process.kill()
            kept |= set(stored_answers(database))
        result = subprocess.run([*command, "--quiet"], check=True, stdout=subprocess.PIPE)
        seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert json.loads(result.stdout)["diagnostics"]["ending"] == "done"
    stored, ideal = stored_answers(database), due * options.delay / options.concurrency
    asking = server.calls[-1].time + options.delay - server.calls[0].time
    return {
        "due": due,
        "stored": len(stored),
        "lost": len(kept - set(stored)) + len(sent.keys() - dict(stored).keys()),
        "stored twice": sum(count - 1 for count in Counter(name for name, _ in stored).values()),
        "not as sent": sum(sent[name][-1] != winner for name, winner in stored),
        "asked again": len(server.calls) - due,
        "most at once": server.most_at_once,
        "rate, asking": f"{ideal / asking:.1%} of the ideal",
        "rate, command": f"{ideal / seconds:.1%} of the ideal",
        "CPU a call": f"{(sum(after[:2]) - sum(before[:2])) / due * 1000:.1f} ms",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--judgments", type=int, default=10_000)
    parser.add_argument("--concurrency", type=int, default=50)
    parser.add_argument("--delay", type=float, default=0.2)
    parser.add_argument("--kills", type=int, nargs="+", default=[0, 2], help="a run for each")
    options, failed = parser.parse_args(), False
    for kills in options.kills:
        with tempfile.TemporaryDirectory() as folder:
            figures = run(Path(folder), options, kills)
        print(f"With {kills} kills")
        print(*(f"  {key:14} {value}" for key, value in figures.items()), sep="\n", flush=True)
        failed |= any(figures[key] for key in ("lost", "stored twice", "not as sent"))
        failed |= figures["stored"] != figures["due"]
        failed |= figures["asked again"] > kills * options.concurrency
    sys.exit("FAILED" if failed else 0)


if __name__ == "__main__":
    main()
