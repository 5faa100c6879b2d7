"""Run the named benchmarks, or all, and print the tables of docs/speed.md."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"
    raise AssertionError


def print_table(name):
    module = import_module(f"tests.benchmarks.bench_{name}")
    print(f"\n## {name.capitalize()}\n\n{module.__doc__.strip()}\n")
    print("| job | ours | peer | its time | ratio | goal | note |\n|" + " --- |" * 7)
    for row in module.run():
        ratio = row.theirs and row.theirs / row.ours
        goal = row.goal and f"{row.goal:.2g}×" + ("" if ratio >= row.goal else " **missed**")
        theirs = [row.peer, row.theirs and duration(row.theirs), ratio and f"{ratio:.2f}×", goal]
        cells = [row.job, duration(row.ours), *(cell or "" for cell in theirs), row.note]
        print("| " + " | ".join(cells) + " |", flush=True)


def main(names):
    if names[:1] == ["--here"]:
        return print_table(names[1])
    every = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # Otherwise faiss's idle threads spin on a core during our turn.
    one_thread["OMP_WAIT_POLICY"] = "passive"
    for name in names or every:
        line = [sys.executable, "-m", "tests.benchmarks", "--here", name]
        subprocess.run(line, env=one_thread, check=True)
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
