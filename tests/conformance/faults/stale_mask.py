"""A decoder that is right on its first request, and then keeps the Gaussians of earlier ones."""

import json
import sys

present = set()
for line in sys.stdin:
    request = json.loads(line)
    reply = {"profiles": ["signature-decoder"]}
    if request["op"] == "decode":
        k, d = request["k"], request["d"]
        bits = "".join(f"{byte:08b}" for byte in bytes.fromhex(request["stream"]))
        own = [i for i, bit in enumerate(bits[:k]) if bit == "1"]
        words = [bits[start : start + d] for start in range(k, len(bits), d)]
        reply = {"rejected": "invalid"}
        if len(bits) == k + d * len(own) and all("1" in word for word in words):
            present.update(own)
            reply = {"gaussians": sorted(present), "words": words}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
