"""Runs the code blocks of a page of the manual, as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from omicsnet.cli.main import main

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
# These build or enter the environment that the tests already run in.
SET_UP = {"cd", "git", "make", "pip", "source", "."}


def run_line(line):
    words = shlex.split(line, comments=True)
    if not words or words[0] in SET_UP:
        return
    # In this process where it can be, which saves importing torch for each command.
    if Path(words[0]).name == "omicsnet" and not {"|", ">", "&&"} & set(words):
        assert main(words[1:]) == 0, line
    else:
        subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """`follow(page)` saves the blocks that have a file name, and runs the sh, python and r ones."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(page):
        names, script = {}, ""
        for language, file, code in BLOCK.findall(page.read_text()):
            if file:
                Path(file).parent.mkdir(parents=True, exist_ok=True)
                Path(file).write_text(code)
            elif language == "python":
                exec(code, names)
            elif language == "sh":
                for line in code.replace("\\\n", " ").splitlines():
                    run_line(line)
            elif language == "r":
                script += code
        if script:
            if shutil.which("Rscript") is None:
                pytest.skip("needs R")
            Path("page.R").write_text(script)
            subprocess.run(["Rscript", "page.R"], check=True)

    return run
