"""What every command shares: lazy loading, exit status, the common options and output."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rcfc.errors import InputError, StreamError
from rcfc.files import protecting
from rcfc.tuning import tune_process

if TYPE_CHECKING:
    from rcfc.core.model import Model

Item = TypeVar("Item")

EXIT_DIFFERS = 1
EXIT_UNABLE = 2
EXIT_INTERRUPTED = 130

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

    def invoke(self, ctx: click.Context) -> Any:
        tune_process()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except StreamError as error:
            message, status = str(error), EXIT_DIFFERS
        except (InputError, OSError) as error:
            message, status = str(error), EXIT_UNABLE
        except MemoryError:
            message, status = "out of memory", EXIT_UNABLE
        except KeyboardInterrupt:
            message, status = "interrupted", EXIT_INTERRUPTED
        notice(f"error: {message}")
        raise click.exceptions.Exit(status)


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


def bytes_option(description: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`--bytes N`, passed as `budget`."""
    return click.option("--bytes", "budget", type=click.IntRange(1), metavar="N", help=description)


def emit(text: str) -> None:
    """Write a result to standard output, whatever that can encode."""
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def emit_json(value: object) -> None:
    click.echo(json.dumps(value))


def notice(text: str) -> None:
    click.echo(text, err=True)


def progress(items: Iterable[Item], total: int | None, unit: str) -> Iterable[Item]:
    """Show a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, leave=False, delay=0.5)
