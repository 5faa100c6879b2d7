"""What `run`, `judge` and `check` share: printing a report, and leaving no earlier one behind."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from rcfc import InputError
from rcfc.toolkit import emit_json, emit_lines

if TYPE_CHECKING:
    from rcfc_conformance.reports.report import Report


class ReportingCommand(click.Command):
    """The library clears the report files before a run. A wrong option never gets that far."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["rcfc.arguments"] = list(args)
        try:
            return super().parse_args(ctx, args)
        except (click.UsageError, InputError):
            self._clear_reports(ctx)
            raise

    def invoke(self, ctx: click.Context) -> object:
        self._clear_reports(ctx)
        return super().invoke(ctx)

    def _clear_reports(self, ctx: click.Context) -> None:
        from rcfc_conformance.reports.files import ReportFiles

        lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
        lenient.allow_interspersed_args = True
        given, _, _ = self.make_parser(lenient).parse_args(list(ctx.meta["rcfc.arguments"]))
        paths = {name: value for name, value in given.items() if isinstance(value, str)}
        # `judge --bundle run.zip` is an easy slip for `judge run.zip`, and must not cost that run.
        bundle = None if self.name == "judge" else paths.get("bundle")
        with suppress(InputError):
            files = ReportFiles(paths.get("html"), paths.get("junit"), bundle)
            files.clear([paths.get("saved")])


def printer(as_json: bool, verbose: bool) -> Callable[["Report"], None]:
    from rcfc_conformance.reports.terminal import summary_lines

    if as_json:
        return lambda report: emit_json(report.as_json())
    return lambda report: emit_lines(summary_lines(report, verbose))
