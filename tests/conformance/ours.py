"""Our own answer to a request, for tests that name an operation as the protocol does."""

from rcfc_conformance.profiles import all_operations


def answer(op, request, model):
    return dict(all_operations()[op].answer(request, model))
