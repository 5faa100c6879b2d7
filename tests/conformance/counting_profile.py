"""A whole profile in one module, as docs/code.md describes: count the Gaussians of a signature."""

from rcfc_conformance.profiles.draws import draw_signature
from rcfc_conformance.profiles.profile import UNSEEN, Profile
from rcfc_conformance.profiles.signatures import signature_of
from rcfc_conformance.protocol.case import make_case
from rcfc_conformance.protocol.operation import Operation


class Count(Operation):
    name = "count"
    profile = "counter"
    clause = "STR-1"
    files = ("stream",)
    results = ("gaussians",)

    def compute(self, request, model):
        return {"gaussians": len(signature_of(request, request["stream"]))}


COUNT = Count()


def published(recipe):
    for k, d in recipe.shapes:
        for count in (0, k):
            stream = draw_signature(recipe.rng("counter"), k, d, count)
            yield make_case(f"of-{count}", COUNT, ["STR-1"], "A miscount.", (k, d), stream=stream)


def fresh(recipe):
    stream = draw_signature(recipe.rng, recipe.model.k, recipe.model.d, 3)
    yield make_case("0", COUNT, ["STR-1"], UNSEEN, recipe.model, stream=stream)


PROFILE = Profile(
    "counter", (COUNT,), published, fresh, {COUNT: lambda d: {"stream": d.signature()}}
)
