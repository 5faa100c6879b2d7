"""No option of any command harms a photo, a descriptor file or a folder that is not ours.

The commands and their options are found by walking the click trees, so a new one is tried without
anyone listing it. A new command, or a new option that takes a path, fails here until it is in a
recipe: a command line that works, and so shows that the option takes effect.
"""

import shlex
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import rcfc
import rcfc.cli
import rcfc_conformance.cli
from rcfc.batch import workers

PROGRAMS = {"rcfc": rcfc.cli.main, "rcfc-conform": rcfc_conformance.cli.main}
SCOPE = "--vectors vectors --profile signature-decoder"
REPORTS = "--junit out.xml --html out.html --bundle out.zip"
# Each option that takes a path is in a recipe. One that takes text is added to the first recipe.
# Outputs are named out*, which is how the test knows what name a victim must have to look like one.
RECIPES = [
    "rcfc encode a.npz -o out.rcfc",
    "rcfc encode a.npz b.npz -o out",
    "rcfc decode a.rcfc",
    "rcfc inspect a.rcfr --png out.png --predicted b.rcfc --original a.rcfc",
    "rcfc diff a.rcfc a.rcfc --png out.png",
    "rcfc match a.rcfq b.rcfq --png out.png --photos a.png b.png",
    "rcfc query encode a.npz -o out.rcfq",
    "rcfc query encode a.npz b.npz -o out",
    "rcfc query decode a.rcfq -o out.rcfc --predicted out2.rcfc --features out.npy",
    "rcfc residual make a.rcfc b.rcfc -o out.rcfr",
    "rcfc residual apply b.rcfc a.rcfr -o out.rcfc",
    "rcfc index a.rcfc -o out",
    "rcfc index a.rcfc -o collection --append",
    "rcfc search collection a.png --sheet out.png",
    "rcfc evaluate manifest.csv --bytes 64,256 --png out.png",
    "rcfc evaluate manifest.csv --point 1k --reference-point 1k --form fixed --corrections 3",
    "rcfc model list toy",
    "rcfc model train a.npz b.npz --base bare.rcfm -o out.rcfm",
    "rcfc model import floats.npz --as-stated --descriptors a.npz -o out.rcfm",
    "rcfc model export toy -o out.npz",
    "rcfc model export toy -o out.h",
    "rcfc model export toy -o out.rcfm",
    "rcfc convert a.npz -o out.npy",
    "rcfc convert a.png -o out.png",
    f"rcfc-conform run {SCOPE} {REPORTS} --known-failures known.txt -- ./adapter",
    f"rcfc-conform run {SCOPE} --save-case saved -- ./adapter",
    "rcfc-conform check a.rcfc --descriptors a.npz --bytes 436 --html out.html --junit out.xml",
    "rcfc-conform check a.rcfc --pictures a.png --bytes 436",
    f"rcfc-conform export out --ticket out.zip {SCOPE} --known-failures known.txt",
    f"rcfc-conform judge ticket.zip --answers answers --vectors vectors {REPORTS}",
    "rcfc-conform diff report.json report.json",
    f"rcfc-conform list {SCOPE}",
    "rcfc-conform generate --no-search -o out --model bare.rcfm --descriptors a.npz b.npz",
    "rcfc-conform fuzz -o out --model toy --examples 1 -- ./adapter",
    "rcfc-conform matrix manifest.csv --bytes 256 --adapter twin=./serve --png out.png",
    "rcfc-conform serve",
]
# It is wrong at once about everything, so that there is always something to write.
ADAPTER = r"""#!/bin/sh
exec sed -u 's/.*"id":\("[^"]*"\).*/{"id":\1,"profiles":["signature-decoder"],"gaussians":[9]}/'
"""
NAMELESS = (click.Choice, click.types.IntParamType, click.types.FloatParamType)
PHOTO, DESCRIPTORS, FOLDER = VICTIMS = ("holiday.png", "sift.npy", "theirs")
# What a folder of the user's might hold under names that we use too.
NAMESAKES = "a.rcfc a.rcfq blocks.bin tail-lights.bin index.json cases.tsv encode.json out.png"


def commands(command, words):
    if not isinstance(command, click.Group):
        yield " ".join(words), command
        return
    for name in command.list_commands(None):
        yield from commands(command.get_command(None, name), [*words, name])


COMMANDS = dict(found for name, main in PROGRAMS.items() for found in commands(main, [name]))


def run(words):
    return CliRunner().invoke(PROGRAMS[words[0]], words[1:], input="")


@pytest.fixture(scope="module")
def materials(tmp_path_factory, sample_photos):
    with chdir(tmp_path_factory.mktemp("materials")):
        photo = Image.open(sample_photos / "camera.png").resize((256, 256))
        photo.save("a.png")
        photo.rotate(5).save("b.png")
        photo.resize((96, 96)).save(PHOTO)
        np.save(DESCRIPTORS, rcfc.extract(PHOTO).descriptors)
        Path("manifest.csv").write_text("path,group,role\na.npz,g,query\nb.npz,g,reference\n")
        toy = rcfc.load_model("toy")
        sections = {tag: data for tag, data in toy.sections.items() if tag != "WGHT"}
        Path("bare.rcfm").write_bytes(bytes(rcfc.Model(sections)))
        for line in [
            "rcfc convert a.png -o a.npz",
            "rcfc convert b.png -o b.npz",
            "rcfc encode a.npz b.npz",
            "rcfc query encode a.npz b.npz",
            "rcfc residual make a.rcfc b.rcfc -o a.rcfr",
            "rcfc index b.png -o collection",
            "rcfc model export toy -o floats.npz",
            "rcfc-conform generate --no-search -o vectors --model bare.rcfm --descriptors a.npz",
            f"rcfc-conform export answers --ticket ticket.zip {SCOPE}",
        ]:
            assert run(line.split()).exit_code == 0, line
        shutil.rmtree("vectors/hardware")
        for request in Path("answers").glob("*.request.json"):
            request.with_suffix("").with_suffix(".rejected").touch()
        serve = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -m rcfc_conformance serve"
        for name, script in {"adapter": ADAPTER, "serve": serve}.items():
            Path(name).touch(0o755)
            Path(name).write_text(script)
        Path("known.txt").write_text("fresh/*")
        report = run(f"rcfc-conform run --json {SCOPE} -- ./adapter".split())
        Path("report.json").write_text(report.stdout)
        Path(FOLDER).mkdir()
        shutil.copy(DESCRIPTORS, Path(FOLDER, "a.npy"))
        for name in NAMESAKES.split():
            Path(FOLDER, name).write_text(f"the user's own {name}")
        return Path.cwd()


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    """A victim's name, unstated as a scheduler's address, must not be looked up as a host."""

    def refuse(address):
        raise rcfc.InputError(f"{address}: no scheduler")

    monkeypatch.setattr(workers, "cluster", refuse)


def state(victim):
    files = [victim] if victim.is_file() else filter(Path.is_file, victim.rglob("*"))
    return {file: (file.read_bytes(), file.stat().st_mode) for file in files}


def places(name, recipes):
    """Yield a command line and a position in it, for every value that could name a file."""
    command = COMMANDS[name]
    options = {flag: p for p in command.params if isinstance(p, click.Option) for flag in p.opts}
    for words in recipes:
        for position in range(len(name.split()), len(words)):
            option = options.get(words[position - 1])
            is_nameless = option and isinstance(option.type, NAMELESS)
            if not words[position].startswith("-") and not is_nameless:
                yield words, position
    start = len(name.split())
    for option in dict.fromkeys(options.values()):
        is_stated = any(flag in words for words in recipes for flag in option.opts)
        if not (is_stated or option.is_flag or isinstance(option.type, NAMELESS)):
            assert not isinstance(option.type, click.Path), f"give {option.opts[0]} a recipe"
            added = [option.opts[0], *["?"] * option.nargs]
            for position in range(start + 1, start + len(added)):
                yield [*recipes[0][:start], *added, *recipes[0][start:]], position


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_harms_what_it_is_aimed_at(name, materials, tmp_path):
    def attempt(words, victim=None, disguise=None):
        folder = shutil.copytree(materials, tmp_path / "work")
        with chdir(folder):
            if disguise:
                Path(victim).rename(disguise)
            before = state(Path(disguise or victim)) if victim else {}
            result = run(words)
            outputs = [Path(word) for word in words if word.startswith("out")]
            is_effective = result.exit_code in (0, 1) and all(map(Path.exists, outputs))
            assert victim or is_effective, (words, result.output)
            assert before.items() <= state(Path(disguise or victim or "none")).items(), words
        shutil.rmtree(folder)
        assert "a fault in rcfc itself" not in result.stderr, (words, result.stderr)
        return result

    recipes = [shlex.split(line) for line in RECIPES if f"{line} ".startswith(f"{name} ")]
    assert recipes, f"give `{name}` a recipe"
    for words in recipes:
        attempt(words)
    unstated = {p.name for p in COMMANDS[name].params if isinstance(p, click.Argument)}
    for words in recipes:
        parser = COMMANDS[name].make_parser(click.Context(COMMANDS[name]))
        stated = parser.parse_args(words[len(name.split()) :])[0]
        unstated -= {
            key for key, value in stated.items() if isinstance(value, str | tuple) and value
        }
    assert not unstated, "a recipe must give each argument"

    for words, position in places(name, recipes):
        complaints = []
        for victim in VICTIMS:
            complaints.append(attempt([*words[:position], victim, *words[position + 1 :]], victim))
            if words[position].startswith("out"):
                attempt(words, victim, disguise=words[position])
        # A value that is refused as such was tried. One whose option lacks company was not.
        assert any("Usage:" not in c.stderr or "Invalid value" in c.stderr for c in complaints), (
            f"give {words[position - 1]} a recipe: {complaints[0].stderr}"
        )
