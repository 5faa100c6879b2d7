"""A pipe adapter for one faulty implementation: python -m tests.conformance.faults NAME."""

import sys
from functools import cache

import rcfc
from rcfc_conformance.drivers.serving import serve
from tests.conformance.faults import handler_of, profile_of

name, load_model = sys.argv[1], cache(rcfc.load_model)
handle = handler_of(name)


def respond(request):
    if request["op"] == "hello":
        return {"name": name, "profiles": [profile_of(name)]}
    return handle(request, load_model(request["model_file"]) if "model" in request else None)


serve(sys.stdin.buffer, sys.stdout.buffer, respond)
