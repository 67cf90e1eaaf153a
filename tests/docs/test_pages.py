"""The README and the manual's pages. `make docs` checks the manual's links."""

import ast
import re
import runpy
import shutil
from pathlib import Path

import pytest

import omicsnet
from omicsnet.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]
RUNS = re.compile(r"^```(?:sh|python|r)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """What every page may assume. The cohort is smaller than the default, to save time."""
    folder = tmp_path_factory.mktemp("start")
    assert main(["simulate", f"out={folder / 'cohort'}", "patients=200", "separation=2.5"]) == 0
    assert main(["train", f"cohort={folder / 'cohort'}", f"out={folder / 'run'}"]) == 0
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if RUNS.search(page.read_text())], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, start, follow):
    code = "".join(RUNS.findall(page.read_text()))
    for given in ("cohort", "run"):
        if not re.search(rf"\bout={given}(\s|$)", code):
            shutil.copytree(start / given, given)

    follow(page)


def test_the_messages_page_quotes_messages_that_exist():
    trees = (ast.parse(path.read_text()) for path in (ROOT / "omicsnet").rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    texts = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    page = (ROOT / "docs" / "messages.md").read_text()
    quoted = re.findall(r"^\| [^|`]*`(.+?)`", page, re.MULTILINE)

    assert len(quoted) > 20
    assert [words for words in quoted if words not in texts] == []


def test_the_reference_has_every_public_call():
    page = (ROOT / "docs" / "reference.md").read_text()
    documented = re.findall(r"^::: \S+\.(\w+)$", page, re.MULTILINE)

    assert set(omicsnet.__all__) - set(documented) == set()


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_the_links_outside_the_site_lead_somewhere(name):
    page = ROOT / name
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_settings_page_is_up_to_date():
    writer = runpy.run_path(str(ROOT / "docs" / "write_settings.py"))

    assert writer["PAGE"].read_text() == writer["page"](), "run `make settings`"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"omicsnet {command}" in capsys.readouterr().out
