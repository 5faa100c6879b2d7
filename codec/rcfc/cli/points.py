"""Operating points and numbers of corrections as they are typed, in every command."""

from typing import Any

import click

from rcfc.core.residual import FEWER
from rcfc.core.tables import POINTS

_SIZES = {str(size) if size % 1024 else f"{size // 1024}k": size for size in POINTS}


class _Point(click.Choice[Any]):
    """Gives a point's size in bytes. 4k, 4kB, "4 KiB" and 4096 are the same point."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        typed = str(value).lower().replace(" ", "").removesuffix("ib").removesuffix("b")
        names = {str(size): name for name, size in _SIZES.items()}
        return _SIZES[super().convert(names.get(typed, typed), param, ctx)]


class _Corrections(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return FEWER if str(value).lower() == FEWER else super().convert(value, param, ctx)


POINT = _Point(list(_SIZES))
CORRECTIONS = _Corrections(0)
