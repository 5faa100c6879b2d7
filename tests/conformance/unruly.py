"""A signature decoder that is right, except as its arguments say. It imports nothing of ours.

unruly.py BEHAVIOUR [FOLDER]: misbehave on the toy-sized empty signature, or on invalid streams.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def decode(data, k, d):
    bits = "".join(f"{byte:08b}" for byte in data)
    gaussians = [i for i, bit in enumerate(bits[:k]) if bit == "1"]
    words = [bits[start : start + d] for start in range(k, len(bits), d)]
    if len(bits) != k + d * len(gaussians) or "0" * d in words:
        return {"rejected": "invalid"}
    return {"gaussians": gaussians, "words": words}


def spawn(folder):
    """Leave a child outside our process group, which holds our pipes open."""
    child = subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=True
    )
    Path(folder, f"{child.pid}.pid").touch()
    Path(folder, f"{os.getpid()}.pid").touch()


def misbehave(behaviour, reply):
    if behaviour == "hang":
        time.sleep(100)
    if behaviour == "die":
        sys.exit("out of \x1b[31m<b>luck</b>")
    while behaviour == "flood":
        sys.stdout.write("x" * 65536)
    if behaviour == "garbage":
        print("Loading model...")
    if behaviour == "chatter":
        sys.stderr.write("log\n" * 1_000_000)
    return {
        "wrong-id": {"id": "other"},
        "unsupported": {"unsupported": "no"},
        "error": {"error": "<script>\0\ud800", "rejected": "also"},
        "wrong": {"gaussians": [0], "words": ["00000001"]},
        "wrong-type": {"gaussians": None},
        "nulls": reply | {"rejected": None, "error": False},
    }.get(behaviour, reply)


def main(behaviour, folder=None):
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "hello":
            reply = {"name": "<i>unruly</i>", "profiles": ["signature-decoder"], "models": ["toy"]}
            reply |= json.loads(os.environ.get("HELLO", "{}"))
        else:
            reply = decode(bytes.fromhex(request["stream"]), request["k"], request["d"])
            if behaviour == "abort-on-invalid" and "rejected" in reply:
                os._exit(1)
            if behaviour == "always-hang":
                time.sleep(100)
            if request["stream"] == "00":
                if folder:
                    spawn(folder)
                reply = misbehave(behaviour, reply)
        text = json.dumps({"id": request["id"]} | reply)
        if behaviour == "windows":
            text = f"\ufeff\r\n\r\n\ufeff{text}\r\n  \r"
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode() + b"\n")
        sys.stdout.flush()


def once(source, k, d):
    reply = decode(Path(source).read_bytes(), int(k), int(d))
    print(json.dumps(reply))
    sys.exit(3 if "rejected" in reply else 0)


if __name__ == "__main__":
    once(*sys.argv[2:]) if sys.argv[1] == "once" else main(*sys.argv[1:])
