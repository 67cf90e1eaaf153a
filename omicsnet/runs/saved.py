"""A run folder, opened as a `Run`."""

import textwrap
from collections.abc import Callable
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from omicsnet.describe.signatures import SubtypeSignatures
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.contents import Contents
from omicsnet.report.tsv import read_written
from omicsnet.runs.folder import HELD_OUT, PREDICTIONS, SUBTYPES
from omicsnet.runs.jobs import read_summary
from omicsnet.runs.record import has_record, load_coordinates, load_profile
from omicsnet.runs.result import Run

# A subtype or a fold may be named like a number.
_TEXT = {"subtype", "parent_subtype", "fold", "risk_group", "layers", "source", "reason"}


class SavedRun(Run):
    """The tables and the model need the folder alone. `restore` also reads the cohort."""

    folder: Path

    def __init__(self, folder: Path, restore: Callable[[], Run]) -> None:
        vars(self).update(folder=folder, summary=read_summary(folder), _restore=restore)

    @cached_property
    def _whole(self) -> Run:
        return vars(self)["_restore"]()  # type: ignore[no-any-return]

    @property
    def results(self) -> Contents:
        return self._whole.results

    @property
    def calls(self) -> pd.DataFrame | None:
        return self._whole.calls

    @cached_property
    def model(self) -> SubtypeModel | None:
        return SubtypeModel.load(self.folder) if (self.folder / "model").is_dir() else None

    @cached_property
    def profile(self) -> SubtypeSignatures | None:
        return load_profile(self.folder) if self.model and not self.model.head else None

    @property
    def subtypes(self) -> pd.DataFrame | None:
        return self._calls(SUBTYPES)

    @property
    def held_out(self) -> pd.DataFrame | None:
        return self._calls(HELD_OUT)

    @property
    def predictions(self) -> pd.DataFrame | None:
        return self._calls(PREDICTIONS)

    @property
    def levels(self) -> pd.DataFrame | None:
        path = self.folder / "levels.tsv"
        return read_written(path, lambda column: True) if path.is_file() else None

    @property
    def embedding(self) -> pd.DataFrame | None:
        if (path := self.folder / "embedding.tsv").is_file():
            return read_written(path, lambda column: False)
        return load_coordinates(self.folder) if has_record(self.folder) else None

    def _calls(self, name: str) -> pd.DataFrame | None:
        if not (path := self.folder / name).is_file():
            return None
        table = read_written(path, _TEXT.__contains__)
        return table.fillna(dict.fromkeys(("layers", "reason"), ""))

    def _sentences(self) -> list[str]:
        said = self.summary.get("opening") or self.summary["verdict"] or [self.summary["reason"]]
        return [*filter(None, said), f"Opened from {self.folder}"]

    def __repr__(self) -> str:
        return "\n\n".join(textwrap.fill(line, 100) for line in self._sentences())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in self._sentences())
