"""Bounds on the time and memory of a wrong program, so that it can run in the user's process.

A mutant may loop for ever or ask for a list of 2⁴⁰ entries. Threads, signals and system limits
would disturb the program that hosts us, so the code is made to pay for its work: each turn of a
loop and each entry of a list costs fuel. Running out of fuel is a fact about the mutant, and is the
same on every machine. Running out of time is not, and so is never taken for a wrong answer.
"""

import ast
import math
import time

from rcfc_conformance.specification.rewriting import call, rewrite

# Right values have 64 bits at most.
_WIDEST_SHIFT = 1024
_LONGEST_LIST = 1 << 24
_TURN = 16


class RunawayError(Exception):
    """The program did far more work, or made a far larger value, than the right one."""


class OutOfTimeError(Exception):
    """The deadline passed before the program had answered."""


def fuel_for_mutant(right_fuel: int) -> int:
    return 4 * right_fuel + 200_000


def shift_left(value: int, count: int) -> int:
    if value.bit_length() + count > _WIDEST_SHIFT:
        raise RunawayError("a value grows without bound")
    return value << count


def _bounded(value: object) -> object:
    return shift_left(value, 0) if isinstance(value, int) else value


class Meter:
    def __init__(self) -> None:
        self.start(math.inf, math.inf)

    def start(self, fuel: float, deadline: float) -> None:
        """`deadline` is a reading of `time.monotonic`."""
        self.spent, self._fuel, self._deadline = 0, fuel, deadline

    def allow(self, fuel: int) -> None:
        """Add fuel for work that the right program was spared by a short cut."""
        self._fuel += fuel

    def spend(self, fuel: int = _TURN) -> None:
        self.spent += fuel
        if self.spent > self._fuel:
            raise RunawayError("it does not end")
        if time.monotonic() > self._deadline:
            raise OutOfTimeError

    def length(self, count: int) -> int:
        if count > _LONGEST_LIST:
            raise RunawayError("a list grows without bound")
        self.spend(count if count > 0 else 0)
        return count

    def range(self, *bounds: int) -> range:
        numbers = range(*bounds)
        self.length(len(numbers))
        return numbers

    def names(self) -> dict[str, object]:
        """What code needs in its namespace once `metered` has been through it."""
        return {
            "range": self.range,
            "_spend": self.spend,
            "_length": self.length,
            "_bounded": _bounded,
            "_shift_left": shift_left,
        }


def metered(node: ast.AST) -> ast.AST:
    """The node, changed if it can take unbounded time or memory."""
    match node:
        case ast.While():
            node.body = [ast.Expr(call("_spend")), *rewrite(node.body, _bounding_products)]
        case ast.BinOp(op=ast.Mult(), left=ast.List()):
            node.right = call("_length", node.right)
        case ast.BinOp(op=ast.LShift()):
            return call("_shift_left", node.left, node.right)
    return node


def _bounding_products(_: ast.AST, node: ast.AST) -> ast.AST:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return call("_bounded", node)
    return node
