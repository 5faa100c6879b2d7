"""The options that the conformance commands share."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from rcfc.cli.common import PATH
from rcfc_conformance.terms import EXACT, LEAST_CAPACITY, LEVELS, PROFILES

Command = Callable[..., Any]

level_option = click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    default=EXACT,
    show_default=True,
    help="What a signature encoder must reach.",
)
profile_option = click.option(
    "--profile",
    "profiles",
    type=click.Choice(PROFILES, case_sensitive=False),
    multiple=True,
    help="A profile to test; repeatable.  [default: those claimed]",
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="The time allowed for one answer.",
)
vectors_option = click.option(
    "--vectors", type=PATH, metavar="FOLDER", help="A set from `generate` or `fuzz`."
)
known_failures_option = click.option(
    "--known-failures", type=PATH, metavar="FILE", help="Ids or patterns that are expected to fail."
)

_CHOICES = (
    profile_option,
    click.option(
        "--model",
        "-m",
        "models",
        multiple=True,
        metavar="M",
        help="A model of the vector set to test; repeatable.  [default: those claimed]",
    ),
    click.option(
        "--max-descriptors",
        type=click.IntRange(LEAST_CAPACITY),
        metavar="N",
        help="Leave out larger inputs, and say so in the verdict.",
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


def apply_options(options: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    for option in reversed(options):
        option(command)
    return command


def choice_options(command: Command) -> Command:
    """Add the options that choose cases, which reach the command as one `choices`."""

    @wraps(command)
    def with_choices(**options: Any) -> Any:
        from rcfc_conformance.planning import Choices

        chosen = {name: options.pop(name) for name in Choices.__dataclass_fields__}
        return command(choices=Choices(**chosen), **options)

    return apply_options(_CHOICES, with_choices)


def adapter_command(command: Sequence[str], self_test: bool) -> list[str]:
    if bool(command) == self_test:
        raise click.UsageError("Give either --self-test or -- COMMAND.")
    # -P keeps a folder named like one of our packages from standing in for it.
    return list(command) or [sys.executable, "-P", "-m", "rcfc_conformance", "serve"]
