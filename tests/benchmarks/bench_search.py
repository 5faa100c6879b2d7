"""The top 500 of random signatures, from an index in memory, against faiss `IndexBinaryFlat` on
k × d bits. Both run on the same cores, one for each thread, and both indexes lie in huge pages
where Linux offers them. faiss is timed as it comes, with a heap, and with `use_heap=False`, which
counts distances instead. Times are for the whole call. References have 436 bytes at k = 128 and
1,108 at k = 512.
"""

import ctypes
import mmap
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import psutil

import rcfc
from rcfc.core.signature import capacity
from tests.benchmarks.harness import Row, command, race
from tests.codec.search.samples import random_streams

TOP = 500
PIECE = 1 << 15
MADV_COLLAPSE = 25


@contextmanager
def pinned(cores):
    """Threads that start within the block are pinned too. macOS has no way to pin."""
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        yield
        return
    allowed = process.cpu_affinity()
    process.cpu_affinity(allowed[:cores])
    try:
        yield
    finally:
        process.cpu_affinity(allowed)


def use_huge_pages(array):
    """NumPy asks for them for our blocks, and faiss does not for its own."""
    if sys.platform == "linux":
        start = array.ctypes.data + -array.ctypes.data % mmap.PAGESIZE
        size = ctypes.c_size_t((array.nbytes // mmap.PAGESIZE - 1) * mmap.PAGESIZE)
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), size, MADV_COLLAPSE)


def search_faiss(index, codes, use_heap):
    index.use_heap = use_heap
    index.search(codes, TOP)


def streams(rng, count, k, size):
    return random_streams(rng, count, k, 32, capacity(size, k, 32))


def build(rng, count, k, size):
    """Both indexes. Ours repeats one piece, which takes less time to make and as long to scan."""
    piece = streams(rng, min(count, PIECE), k, size)
    ours, theirs = rcfc.Index(k=k, d=32), faiss.IndexBinaryFlat(32 * k)
    theirs.xb.resize(count * 4 * k)
    theirs.ntotal = count
    codes = faiss.rev_swig_ptr(theirs.xb.data(), count * 4 * k).reshape(count, -1)
    for start in range(0, count, PIECE):
        ours.add(piece[: count - start])
        part = codes[start : start + PIECE].view(np.uint64)
        part[:] = rng.bit_generator.random_raw(part.shape)
    use_huge_pages(codes)
    return ours, theirs


def compare(rng, count, k, reference_size, goals, cases):
    if 2.2 * count * 4 * k > psutil.virtual_memory().available:
        return
    ours, theirs = build(rng, count, k, reference_size)
    for threads, at_once in cases:
        faiss.omp_set_num_threads(threads)
        for size, goal in goals.items():
            queries = streams(rng, at_once, k, size)
            codes = rng.integers(0, 256, (at_once, 4 * k), np.uint8)
            with pinned(threads):
                mine, heap, counting = race(
                    partial(ours.search, queries, TOP, jobs=threads),
                    partial(search_faiss, theirs, codes, True),
                    partial(search_faiss, theirs, codes, False),
                    seconds=0.7,
                )
            job = f"{count:,} references, k = {k}; {at_once} × {size} B; {threads} thread(s)"
            yield Row(job, mine, "faiss", heap, goal)
            if counting < heap:
                yield Row(job, mine, "faiss, counting", counting, goal)


def other_costs(rng):
    references, query = streams(rng, 100_000, 128, 436), streams(rng, 1, 128, 256)
    mine, peer = race(
        lambda: rcfc.Index().add(references), lambda: all(map(rcfc.decode, references))
    )
    yield Row("`Index.add` of 100,000 streams", mine, "`decode` of each", peer, 10)
    index, weights = build(rng, 1 << 20, 128, 436)[0], rcfc.load_model().weights
    with pinned(1):
        mine, peer = race(*(partial(index.search, query, TOP, w, jobs=1) for w in (weights, None)))
    yield Row("weighted matcher, 2²⁰ references; 1 × 256 B; 1 thread", mine, "eq. (10)", peer)
    with tempfile.TemporaryDirectory() as scratch:
        folder, file = Path(scratch, "index"), Path(scratch, "query.rcfc")
        index.save(folder)
        file.write_bytes(query[0])
        size = sum(path.stat().st_size for path in folder.iterdir()) / len(index)
        opening, mapped, whole = race(
            partial(rcfc.Index.open, folder),
            partial(rcfc.Index.open(folder).search, query, TOP, jobs=1),
            command("rcfc", "search", folder, file),
        )
    yield Row("`Index.open`, 2²⁰ references", opening, note=f"{size:.1f} B per reference")
    yield Row("search of that mapped index; 1 × 256 B; 1 thread", mapped)
    yield Row("`rcfc search` of it, with start-up and checksums", whole)


def run():
    rng = np.random.default_rng(0)
    every = [(1, 1), (1, 32), (2, 1), (2, 32)]
    yield from compare(rng, 1 << 20, 128, 436, {256: 3, 436: 2}, every)
    yield from compare(rng, 1000, 128, 436, {256: 1, 436: 1}, every[:2])
    yield from compare(rng, 1 << 20, 512, 1108, {304: None, 1108: None}, every[::3])
    yield from other_costs(rng)
    yield from compare(rng, 10_000_000, 128, 436, {256: None}, every[::3])
