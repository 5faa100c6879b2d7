"""Run the golden vectors against every mutant of the specification's code.

`python -m tests.spec.mutation` prints what is wrong and exits with 1 if anything is. With
`--update` it also rewrites killers.txt, which only saves time: it names the vector to try first.
"""

import _thread
import ast
import gc
import sys
import threading
import time
import tomllib
import zlib
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.spec import oracle
from tests.spec.answers import Program, records
from tests.spec.mutants import compile_block, defined_name, mutants

KILLERS = Path(__file__).with_name("killers.txt")
EQUIVALENT = Path(__file__).with_name("equivalent.toml")
_SPARE_MEMORY = 1 << 30


class Guard:
    """Interrupts the main thread when a mutant takes too much processor time or memory."""

    def __init__(self):
        self._deadline, self._lock = None, threading.Lock()
        self._process = psutil.Process()
        threading.Thread(target=self._watch, daemon=True).start()
        # One huge shift allocates before the watcher can run. Where it can, the system refuses.
        with suppress(AttributeError, psutil.Error):
            ceiling = self._process.memory_info().vms + 2 * _SPARE_MEMORY
            self._process.rlimit(psutil.RLIMIT_AS, (ceiling, ceiling))
        self._most = self._process.memory_info().rss + _SPARE_MEMORY

    def _watch(self):
        while True:
            time.sleep(0.05)
            with self._lock:
                if self._deadline and (
                    time.process_time() > self._deadline
                    or self._process.memory_info().rss > self._most
                ):
                    self._deadline = None
                    _thread.interrupt_main()

    @contextmanager
    def allowing(self, seconds):
        self._deadline = time.process_time() + seconds
        try:
            yield
        except KeyboardInterrupt:
            if self._deadline:
                raise
            raise TimeoutError from None
        finally:
            self._deadline = None


class Trial:
    """The unchanged program, against which mutants of it are tried."""

    def __init__(self, source, vectors):
        self.statements = ast.parse(source).body
        self.names = [set(defined_name(s).strip("()").split(", ")) for s in self.statements]
        self.uses = [{getattr(node, "id", "") for node in ast.walk(s)} for s in self.statements]
        self.blocks = [compile_block(statement) for statement in self.statements]
        self.original = Program(self.blocks, {})
        self.vectors = dict(sorted(vectors.items(), key=lambda item: _effort(item[1])))
        self.guard = Guard()
        self._checked, self._slowest = set(), defaultdict(float)
        self._entries = defaultdict(set)
        for name, record in self.vectors.items():
            if _effort(record)[0] == 0:
                self._entries[record["op"]] |= self._check(name)

    def _check(self, name):
        """A vector can only count as a killer once the original has passed it."""
        record, start = self.vectors[name], time.process_time()
        self.original.used.clear()
        assert self.original.agrees(record), f"the specification fails {name}"
        kind = name.rpartition("/")[0]
        self._slowest[kind] = max(self._slowest[kind], time.process_time() - start)
        self._checked.add(name)
        return self.original.used

    def _affected(self, block):
        """The names whose behaviour depends on this statement."""
        affected, size = set(self.names[block]), 0
        while size < len(affected):
            size = len(affected)
            for names, uses in zip(self.names, self.uses, strict=True):
                if uses & affected:
                    affected |= names
        return affected

    def killers(self, hints, equivalent=()):
        """Each mutant's id, with the first vector that tells it from the original, or None.

        Those listed as equivalent meet only the vectors with k = d = 8: the rest take minutes.
        """
        block = None
        for mutant in mutants(self.statements):
            if mutant.block != block:
                block, recent, affected = mutant.block, [], self._affected(mutant.block)
                ops = {op for op, entries in self._entries.items() if entries & affected}
                relevant = [name for name, record in self.vectors.items() if record["op"] in ops]
            hint = hints.get(_key(mutant.id))
            order = dict.fromkeys([hint] * (hint in self.vectors) + recent + relevant)
            if mutant.id in equivalent:
                order = [name for name in order if _size(self.vectors[name]) == 64]
            killer = self._first_killer(mutant, affected, order)
            if killer and killer not in recent and _effort(self.vectors[killer])[0] == 0:
                recent.insert(0, killer)
            yield mutant.id, killer

    def _first_killer(self, mutant, affected, order):
        blocks = [mutant.code if n == mutant.block else b for n, b in enumerate(self.blocks)]
        memory = {key: kept for key, kept in self.original.memory.items() if key not in affected}
        program = None
        for name in order:
            if name not in self._checked:
                self._check(name)
            try:
                with self.guard.allowing(0.3 + 5 * self._slowest[name.rpartition("/")[0]]):
                    program = program or Program(blocks, memory)
                    if not program.agrees(self.vectors[name]):
                        return name
            except Exception:
                return name
        return None


def _size(record):
    return record["input"]["k"] * record["input"]["d"]


def _effort(record):
    """Toy vectors first, and then by the work that they take."""
    length = len(str(record["input"])) * record.get("repeat", 1)
    toy = record.get("model", "toy") == "toy" and _size(record) == 64 and length < 10_000
    return int(not toy), (length + 1000) * (_size(record) + 500)


def _key(mutant_id):
    return f"{zlib.crc32(mutant_id.encode()):08x}"


def complaints(killers, equivalent):
    for name, killer in killers.items():
        if killer is None and name not in equivalent:
            yield f"survives: {name}"
        if killer and name in equivalent:
            yield f"listed as equivalent, but {killer} kills it: {name}"
    for name in sorted(equivalent.keys() - killers.keys()):
        yield f"listed as equivalent, but no longer exists: {name}"


def main():
    # A collection among the remembered results could pass for a mutant's endless loop.
    gc.disable()
    lines = map(str.split, KILLERS.read_text(encoding="utf-8").splitlines())
    hints = {key: name for name, *keys in lines for key in keys}
    groups = tomllib.loads(EQUIVALENT.read_text(encoding="utf-8"))["group"]
    equivalent = {name: group["reason"] for group in groups for name in group["mutants"]}
    killers = dict(Trial(oracle.source(), records()).killers(hints, equivalent))
    if "--update" in sys.argv:
        victims = defaultdict(list)
        for name, killer in killers.items():
            victims[killer].append(_key(name))
        lines = (f"{killer} {' '.join(keys)}\n" for killer, keys in victims.items() if killer)
        KILLERS.write_text("".join(sorted(lines)), encoding="utf-8")
    found = list(complaints(killers, equivalent))
    killed = sum(map(bool, killers.values()))
    print(*found, f"{killed} of {len(killers)} mutants killed", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
