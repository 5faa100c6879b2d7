"""`rcfc encode` on a folder, as a whole command with its start-up, beside a script that only runs
OpenCV's read, resize and SIFT, with one thread per core.
"""

import inspect
import shutil
import tempfile
from pathlib import Path

import cv2

from tests.benchmarks.bench_photos import bare_opencv
from tests.benchmarks.harness import Row, command, race, sample_photos

BARE = f"""
import os, pathlib, sys
from concurrent.futures import ThreadPoolExecutor
import cv2
{inspect.getsource(bare_opencv)}
cv2.setNumThreads(1)
with ThreadPoolExecutor(os.cpu_count()) as pool:
    print(len(list(pool.map(bare_opencv, pathlib.Path(sys.argv[1]).glob("*.jpg")))))
"""
FOLDERS = [
    (10, (640, 480), None),
    (100, (640, 480), None),
    (600, (640, 480), 8),
    (100, (4000, 3000), 2),
]


def compare(folder, count, size, goal):
    originals = sample_photos()
    for number in range(count):
        path = folder / f"{number}.jpg"
        if number < len(originals):
            cv2.imwrite(str(path), cv2.resize(cv2.imread(str(originals[number])), size))
        else:
            shutil.copy(folder / f"{number % len(originals)}.jpg", path)
    ours, theirs = race(
        command("rcfc", "encode", folder, "-o", folder / ".streams"),
        command("python", "-c", BARE, folder),
    )
    assert len(list((folder / ".streams").iterdir())) == count
    job = f"{count} JPEGs of {size[0]} × {size[1]}"
    return Row(job, ours, "OpenCV read, resize, SIFT", theirs, goal)


def run():
    for count, size, goal in FOLDERS:
        with tempfile.TemporaryDirectory() as folder:
            yield compare(Path(folder), count, size, goal)
