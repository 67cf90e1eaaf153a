"""The sh and python blocks of the docs, run as a reader would run them."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from omicsnet.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These build or enter the environment that the tests already run in.
SET_UP = {"cd", "git", "make", "pip", "source", "."}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """What every page may assume. The cohort is smaller than the default, to save time."""
    folder = tmp_path_factory.mktemp("start")
    assert main(["simulate", f"out={folder / 'cohort'}", "patients=200", "separation=2.5"]) == 0
    assert main(["train", f"cohort={folder / 'cohort'}", f"out={folder / 'run'}"]) == 0
    return folder


def run_line(line):
    words = shlex.split(line, comments=True)
    if not words or words[0] in SET_UP:
        return
    if Path(words[0]).name == "omicsnet" and not {"|", ">", "&&"} & set(words):
        assert main(words[1:]) == 0, line
    elif words[:2] in (["python", "train.py"], ["python", "predict.py"]):
        assert main([Path(words[1]).stem, *words[2:]]) == 0, line
    else:
        subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks, names = BLOCK.findall(page.read_text()), {}
    for given in ("cohort", "run"):
        if not any(re.search(rf"\bout={given}(\s|$)", code) for _, code in blocks):
            shutil.copytree(start / given, given)
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_settings_page_is_up_to_date():
    writer = runpy.run_path(str(ROOT / "docs" / "write_settings.py"))

    assert writer["PAGE"].read_text() == writer["page"](), "run `make settings`"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"omicsnet {command}" in capsys.readouterr().out
