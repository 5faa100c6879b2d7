"""A photo file to its signature, beside OpenCV's bare read, resize and SIFT. One thread."""

import tempfile
from pathlib import Path

import cv2

import rcfc
from tests.benchmarks.harness import Row, keep_freed_memory, race, sample_photos

SIZES = [(160, 120), (320, 240), (640, 480), (4000, 3000)]


def bare_opencv(path):
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = 640 / max(grey.shape)
    if scale < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.SIFT.create(300).detectAndCompute(grey, None)


def compare(folder, size, suffix, goal):
    model = rcfc.load_model("k128d32")
    paths = [folder / (photo.stem + suffix) for photo in sample_photos()[:3]]
    for photo, path in zip(sample_photos(), paths, strict=False):
        cv2.imwrite(str(path), cv2.resize(cv2.imread(str(photo)), size))
    ours, theirs = race(
        lambda: [rcfc.encode(rcfc.extract(path).descriptors, model) for path in paths],
        lambda: [bare_opencv(path) for path in paths],
    )
    job = f"{size[0]} x {size[1]} {suffix} to signature"
    return Row(job, ours / len(paths), "OpenCV read, resize, SIFT", theirs / len(paths), goal)


def run():
    cv2.setNumThreads(1)
    keep_freed_memory()
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            for suffix in (".jpg", ".png"):
                yield compare(Path(folder), size, suffix, 2 if suffix == ".jpg" else None)
