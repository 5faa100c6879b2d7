"""The manual's examples run, and its links lead somewhere.

Each page's `sh` and `python` blocks run in order, in a scratch folder with some photos.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rcfc
import rcfc_conformance

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_TOOL = re.compile(r"(?:^|[&|;(])\s*(cc|git|iverilog|vvp)\s", re.MULTILINE)


def examples(page):
    return _BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def materials(tmp_path_factory, sample_photos):
    folder = tmp_path_factory.mktemp("materials")
    (folder / "photos").mkdir()
    rows = ["path,group,role"]
    for name in ("astronaut", "coffee", "chelsea", "camera"):
        photo = Image.open(sample_photos / f"{name}.png").convert("RGB")
        photo.save(folder / "photos" / f"{name}.jpg", quality=92)
        photo.rotate(12, Image.Resampling.BICUBIC).save(folder / "photos" / f"{name}-turned.jpg")
        rows += [f"photos/{name}.jpg,{name},reference", f"photos/{name}-turned.jpg,{name},query"]
    (folder / "manifest.csv").write_text("\n".join(rows))
    shutil.copy(folder / "photos" / "astronaut.jpg", folder / "photo.jpg")
    shutil.copy(folder / "photos" / "astronaut-turned.jpg", folder / "other.jpg")
    np.save(folder / "descriptors.npy", rcfc.extract(folder / "photo.jpg").descriptors)
    shutil.copytree(ROOT / "conformance" / "examples", folder / "conformance" / "examples")
    return folder


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, materials, tmp_path, monkeypatch):
    shutil.copytree(materials, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for program in ("bash", *_TOOL.findall(code)):
            if not shutil.which(program):
                pytest.skip(f"needs {program}")
        result = subprocess.run(["bash", "-e", "-c", code], capture_output=True, text=True)
        assert result.returncode == 0, code + result.stdout + result.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    pages = [*PAGES, *ROOT.glob("spec/*.md"), *ROOT.glob("conformance/**/*.md")]
    broken = []
    for page in pages:
        text = re.sub(r"```.*?```|^    .*?$", "", page.read_text("utf-8"), flags=re.S | re.M)
        for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page_and_the_reference_every_name():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    for package, page in ((rcfc, "api.md"), (rcfc_conformance, "suite-api.md")):
        reference = (ROOT / "docs" / page).read_text(encoding="utf-8")
        assert [name for name in package.__all__ if f"`{name}" not in reference] == []


def test_the_map_of_the_code_matches_the_folders():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / "code.md").read_text("utf-8"), re.MULTILINE)
    packages = [ROOT / "codec" / "rcfc", ROOT / "conformance" / "rcfc_conformance"]
    parts = {
        f"{path.name}/" if path.is_dir() else path.stem
        for package in packages
        for path in package.iterdir()
        if (path.suffix == ".py" or (path / "__init__.py").exists()) and path.name[0] != "_"
    }
    assert set(re.findall(r"`(.*?)`", " ".join(rows))) == parts
