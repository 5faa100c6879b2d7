import pytest

from rcfc_conformance.profiles import all_operations
from rcfc_conformance.protocol.case import make_case
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.messages import Reply

OPS = all_operations()
INVALID = make_case("x", OPS["decode"], ["STR-3"], "", (8, 8), stream=b"\0\0")
DECODE = make_case("x", OPS["decode"], ["STR-2"], "", (8, 8), stream=b"\x40\x01")
SCORE = make_case(
    "x", OPS["score"], ["MAT-1"], "", (8, 8), query=b"\x40\x01", reference=b"\x40\x01"
)
APPLY = make_case(
    "x", OPS["apply-residual"], ["RES-3"], "", (8, 8), predicted=b"\0", residual=b"\x40\xab"
)


@pytest.mark.parametrize(
    ("case", "reply", "outcome"),
    [
        (DECODE, {"gaussians": [1], "words": ["00000001"], "extra": 1}, "pass"),
        (DECODE, {"gaussians": [1.0], "words": ["00000001"]}, "pass"),
        (DECODE, {"gaussians": [True], "words": ["00000001"]}, "fail"),
        (DECODE, {"gaussians": [1]}, "fail"),
        (DECODE, {"gaussians": [1], "words": ["00000001"], "rejected": ""}, "pass"),
        (DECODE, {"gaussians": [1], "words": ["00000001"], "error": "", "unsupported": 0}, "pass"),
        (DECODE, {"gaussians": [1], "words": ["00000001"], "rejected": "no"}, "fail"),
        (DECODE, {"rejected": ""}, "fail"),
        (DECODE, {"error": ""}, "crashed"),
        (INVALID, {"rejected": ""}, "pass"),
        (INVALID, {"rejected": "too long", "error": "", "gaussians": []}, "pass"),
        (INVALID, {"rejected": "", "gaussians": [], "words": []}, "fail"),
        (INVALID, {"rejected": "too long", "error": "no memory"}, "crashed"),
        (APPLY, {"stream": "40 ab"}, "pass"),
        (DECODE, {}, "fail"),
        (SCORE, {"numerator": 8, "query_count": 1, "reference_count": True}, "fail"),
        (SCORE, {"numerator": "8", "query_count": 1, "reference_count": 1}, "fail"),
        (APPLY, {"stream": "40AB"}, "pass"),
        (APPLY, {"stream": "40a"}, "fail"),
        (APPLY, {"stream": [64, 171]}, "fail"),
    ],
)
def test_replies(case, reply, outcome):
    result = judge(case, Reply(reply), "exact")
    assert result.outcome == outcome
    assert bool(result.findings) == (outcome == "fail")


def test_a_wrong_bit_is_located():
    (finding,) = judge(APPLY, Reply({"stream": "40af"}), "exact").findings
    assert (finding.gaussian, finding.axis, finding.bit_offset) == (1, 5, 13)
