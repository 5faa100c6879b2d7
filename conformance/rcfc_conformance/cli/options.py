"""The options that the commands share. Each is named as the library's argument that it sets."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from rcfc.toolkit import PATH, json_option
from rcfc_conformance.profiles import profile_names
from rcfc_conformance.protocol.terms import EXACT, LEAST_CAPACITY, LEVELS, TIMEOUT

Command = Callable[..., Any]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            option(command)
        return command

    return decorate


level_option = click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    default=EXACT,
    show_default=True,
    help="What an encoder must reach.",
)
profile_option = click.option(
    "--profile",
    "profiles",
    type=str.lower,
    metavar="P",
    multiple=True,
    help=f"A profile that must pass, of {', '.join(profile_names())}; repeatable.  "
    "[default: those claimed]",
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="The time allowed for one answer.",
)
diagnosis_option = click.option(
    "--diagnosis/--no-diagnosis",
    "diagnose",
    default=True,
    help="Look for the cause of failures.  [default: on]",
)
vectors_option = click.option(
    "--vectors", type=PATH, metavar="FOLDER", help="A set from `generate` or `fuzz`."
)
known_failures_option = click.option(
    "--known-failures", type=PATH, metavar="FILE", help="Ids or patterns that are expected to fail."
)

selection_options = _together(
    profile_option,
    click.option(
        "--model",
        "-m",
        "models",
        multiple=True,
        metavar="M",
        help="A model of the vector set that must pass; repeatable.  [default: those claimed]",
    ),
    click.option(
        "--max-descriptors",
        type=click.IntRange(LEAST_CAPACITY),
        metavar="N",
        help="The number of descriptors that it must take.  [default: as claimed]",
    ),
    click.option(
        "--limited-to",
        multiple=True,
        metavar="LIMIT",
        help="A picture encoder gives only `streams`, or takes only `grey`; repeatable.",
    ),
    level_option,
    click.option(
        "--id",
        "ids",
        multiple=True,
        metavar="PATTERN",
        help="Only these cases; * matches anything.",
    ),
    click.option(
        "--clause",
        "clauses",
        multiple=True,
        metavar="CLAUSE",
        help="Only cases of this clause (ENC-8) or page (ENC).",
    ),
    click.option("--seed", metavar="SEED", help="Repeat the fresh cases of an earlier report."),
)


page_options = _together(
    json_option,
    # The library clears these before the run, and refuses files that are not its own.
    click.option("--junit", type=PATH, metavar="FILE", help="Also write JUnit XML."),
    click.option("--html", type=PATH, metavar="FILE", help="Also write one HTML page."),
    click.option("--lab", metavar="TEXT", help="For the report: the lab that issues it."),
    click.option("--operator", metavar="TEXT", help="For the report: who ran the test."),
    click.option("--device", metavar="TEXT", help="For the report: the device under test."),
    click.option("--number", metavar="TEXT", help="For the report: its number."),
)
report_options = _together(
    page_options,
    click.option("--bundle", type=PATH, metavar="FILE", help="Save the run, for `judge`."),
    click.option("--verbose", "-v", is_flag=True, help="List every failure."),
    diagnosis_option,
)
adapter_options = _together(
    click.argument("command", nargs=-1, type=click.UNPROCESSED),
    click.option("--self-test", is_flag=True, help="Test our own codec."),
)


def adapter_command(command: Sequence[str], self_test: bool) -> Sequence[str] | None:
    if bool(command) == self_test:
        raise click.UsageError("Give either --self-test or -- COMMAND.")
    return command or None
