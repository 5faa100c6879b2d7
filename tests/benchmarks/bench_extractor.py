"""Pixels in memory to a finished stream, beside OpenCV's feature extraction alone. One thread.

The last rows come from a second process, in which Numba, OpenBLAS and OpenCV all keep to AVX2.
"""

import os
import pickle
import subprocess
import sys

import cv2
from llvmlite.binding import get_host_cpu_features

import rcfc
from tests.benchmarks.harness import Row, keep_freed_memory, race, sample_photos

ONLY_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "OPENCV_IPP": "avx2",
}


def compare(size, sift_goal=None, orb_goal=None, remark=""):
    cv2.setNumThreads(1)
    keep_freed_memory()
    model = rcfc.load_model("k128d32")
    greys = [cv2.resize(cv2.imread(str(p), cv2.IMREAD_GRAYSCALE), size) for p in sample_photos()]
    sift, orb = cv2.SIFT.create(300), cv2.ORB.create(300)
    times = race(
        lambda: [rcfc.encode(rcfc.extract(grey).descriptors, model, 256) for grey in greys],
        lambda: [sift.detectAndCompute(grey, None) for grey in greys],
        lambda: [orb.detectAndCompute(grey, None) for grey in greys],
        seconds=3,
    )
    ours, sifts, orbs = (seconds / len(greys) for seconds in times)
    job = f"{size[0]} × {size[1]} pixels to a stream{remark}"
    return [
        Row(job, ours, "OpenCV SIFT alone", sifts, sift_goal),
        Row(job, ours, "OpenCV ORB alone", orbs, orb_goal),
    ]


def run():
    yield from compare((160, 120))
    yield from compare((640, 480), 15, 1)
    if get_host_cpu_features().get("avx2"):
        command = [sys.executable, "-m", __name__]
        yield from pickle.loads(subprocess.check_output(command, env=os.environ | ONLY_AVX2))


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(compare((640, 480), 10, remark=", AVX2 only")))
