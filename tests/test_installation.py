"""What pip would install on each platform, by pyproject.toml and constraints.txt."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("platform", "xgboost"), [("linux", "xgboost-cpu"), ("darwin", "xgboost")])
def test_each_platform_gets_pinned_packages_that_it_has(platform, xgboost):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    pins = {canonicalize_name(name): version for name, version in (x.split("==") for x in lines)}
    extras = (
        group for name, group in project["optional-dependencies"].items() if name != "benchmarks"
    )
    needed = [
        requirement
        for group in (project["dependencies"], *extras)
        for requirement in map(Requirement, group)
        if requirement.name != "omicsnet"
        and (requirement.marker is None or requirement.marker.evaluate({"sys_platform": platform}))
    ]

    assert [item.name for item in needed if "xgboost" in item.name] == [xgboost]
    assert [
        item for item in needed if pins[canonicalize_name(item.name)] not in item.specifier
    ] == []
