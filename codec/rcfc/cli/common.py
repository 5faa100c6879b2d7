"""What the commands of `rcfc` and `rcfc-conform` share: their group, options and printing.

Results go to standard output through `emit` and notices to standard error through `notice`. Both
spell out control characters, since file names and adapters' replies are not ours to trust.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rcfc.cli.ending import EXIT_DIFFERS as EXIT_DIFFERS
from rcfc.cli.ending import EXIT_INTERRUPTED as EXIT_INTERRUPTED
from rcfc.cli.ending import EXIT_UNABLE as EXIT_UNABLE
from rcfc.cli.ending import ending_cleanly
from rcfc.errors import InputError
from rcfc.outputs import Kind, check_output, check_vacant, protecting
from rcfc.text import visible
from rcfc.tuning import tune_process

if TYPE_CHECKING:
    from rcfc.core.model import Model

Item = TypeVar("Item")

PATH = click.Path(path_type=Path, readable=False)


class Commands(click.Group):
    """A group that imports only the command that runs, and turns our errors into messages."""

    def __init__(self, *args: Any, homes: Mapping[str, str], **kwargs: Any) -> None:
        """`homes` maps each command's name to "module:function"."""
        super().__init__(*args, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)
        self.homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.homes:
            return None
        module, function = self.homes[cmd_name].split(":")
        command: click.Command = getattr(import_module(module), function)
        return command

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with ending_cleanly():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        tune_process()
        with ending_cleanly():
            return super().invoke(ctx)


class Output(click.Path):
    """The type of an option that names a file to write. It is checked before the work starts."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(path_type=Path, readable=False)
        self.kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        check_output(path, self.kind)
        if ctx and not path.is_char_device():
            owners = ctx.meta.setdefault("rcfc.outputs", {})
            if owners.setdefault(os.path.realpath(path), param) is not param:
                raise InputError(f"{path}: two outputs name the same file; each needs its own")
        return path


class OutputFolder(click.Path):
    """The type of an option that names a folder for `new_folder` to make."""

    def __init__(self) -> None:
        super().__init__(path_type=Path, readable=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        check_vacant(value)
        return Path(value)


def open_model(source: str) -> "Model":
    """Load a model, whose file no output of this command may then replace."""
    from rcfc.models import load_model, model_path

    model = load_model(source)
    click.get_current_context().with_resource(protecting(model_path(source)))
    return model


def to_model(_context: click.Context, _option: click.Parameter, name: str | None) -> "Model | None":
    return None if name is None else open_model(name)


model_option = click.option(
    "--model",
    "-m",
    default="k128d32",
    show_default=True,
    metavar="M",
    callback=to_model,
    help="A shipped model's name, or a model file.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
force_option = click.option("--force", is_flag=True, help="Replace outputs that exist and differ.")


def bytes_option(description: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`--bytes N`, passed as `budget`."""
    return click.option("--bytes", "budget", type=click.IntRange(1), metavar="N", help=description)


def emit(text: str) -> None:
    """Write a result that is laid out with line breaks and tabs. Prefer `emit_lines` for names."""
    _print("\n".join("\t".join(map(visible, line.split("\t"))) for line in text.split("\n")))


def emit_lines(lines: Iterable[str]) -> None:
    """Write a result, line by line. Not even a line break inside a name can forge another line."""
    _print("\n".join(map(visible, lines)))


def _print(text: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def emit_facts(subject: Path, facts: Mapping[str, object], outputs: Iterable[Path]) -> None:
    """Say in one line what was written. That is a notice if an output may be standard output."""
    line = f"{subject}: " + ", ".join(f"{name} {value}" for name, value in facts.items())
    if all(output.is_file() for output in outputs):
        emit_lines([line])
    else:
        notice(line)


def emit_json(value: object) -> None:
    click.echo(json.dumps(value))


def notice(text: str) -> None:
    """Write one line to standard error."""
    click.echo(visible(text), err=True)


def progress(items: Iterable[Item], total: int | None, unit: str) -> Iterable[Item]:
    """Show a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, leave=False, delay=0.5)
