"""Rewrite the tables of settings.md from the settings' dataclasses: `make settings`."""

import dataclasses
import inspect
import re
from pathlib import Path

import yaml

from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import DescribeCommandSettings, TrainSettings

PAGE = Path(__file__).with_name("settings.md")
MARK = "<!-- `make settings` writes everything below from omicsnet/settings/. -->\n"


def comments(kind):
    """Return, by name, the comment above each field that the class itself declares."""
    pattern = r"((?:^    #.*\n)*)^    (\w+): "
    found = re.findall(pattern, inspect.getsource(kind), re.MULTILINE)
    return {name: " ".join(text.replace("    # ", " ").split()) for text, name in found}


def sections(settings, title, prefix=""):
    rows, inner = [], []
    for name, comment in comments(type(settings)).items():
        value = getattr(settings, name)
        if dataclasses.is_dataclass(value):
            inner += sections(value, f"### {prefix}{name}", f"{prefix}{name}.")
        else:
            default = yaml.safe_dump([value], default_flow_style=True, width=200).strip()[1:-1]
            rows.append(f"| `{prefix}{name}` | `{default}` | {comment.replace('|', '/')} |\n")
    return [f"\n{title}\n\n| key | default | meaning |\n| --- | --- | --- |\n", *rows, *inner]


def page():
    describe = sections(DescribeCommandSettings(), "## omicsnet describe")
    own = describe[: next(i for i, part in enumerate(describe) if "### match" in part)]
    parts = [
        *sections(TrainSettings(), "## omicsnet train"),
        *sections(PredictSettings(), "## omicsnet predict"),
        *own,
        "\nIt also takes `match.*`, and every setting of `train` but `stop_after`.\n",
    ]
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
