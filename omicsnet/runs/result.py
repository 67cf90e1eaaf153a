"""What training or describing returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from omicsnet.describe.signatures import SubtypeSignatures
from omicsnet.errors import unknown_name
from omicsnet.model.calls import shown
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.contents import Contents
from omicsnet.runs.digest import Digest
from omicsnet.runs.summary import summarise
from omicsnet.stats.categories import natural_order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from omicsnet.report.blocks import Plot


@dataclass(frozen=True, repr=False)
class Run:
    """The results of one run."""

    # The typed results of every stage, under the subtypes' original names.
    results: Contents
    # A row per patient, under the subtypes' original names; None where the run only embedded.
    calls: pd.DataFrame | None = None
    model: SubtypeModel | None = None
    # What a validation in another cohort compares with.
    profile: SubtypeSignatures | None = None
    # None where nothing was written.
    folder: Path | None = None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        return summarise(self.results)

    @property
    def subtypes(self) -> pd.DataFrame | None:
        """The contents of subtypes.tsv, indexed by patient."""
        return None if self.results.assessment else self._shown(self.calls)

    @property
    def held_out(self) -> pd.DataFrame | None:
        """The contents of held_out.tsv, in a run with a target."""
        assessment = self.results.assessment
        return self._shown(assessment.held_out) if assessment else None

    @property
    def predictions(self) -> pd.DataFrame | None:
        """The contents of predictions.tsv: the saved model's, for every patient of the cohort."""
        return self._shown(self.calls) if self.results.assessment else None

    def _shown(self, calls: pd.DataFrame | None) -> pd.DataFrame | None:
        assessment = self.results.assessment
        if calls is None or (assessment and assessment.target.kind != "classes"):
            return calls
        # A subtype that nobody was called as still has its column of probabilities.
        scored = [column.removeprefix("p_") for column in calls if column.startswith("p_")]
        names = scored or natural_order(calls["subtype"].dropna())
        return shown(calls, self.results.settings.report.shown_names(names))

    @property
    def levels(self) -> pd.DataFrame | None:
        """The contents of levels.tsv: each clustered patient's group at each level of the tree."""
        if (tree := self.results.tree) is None:
            return None
        return tree.labels.map(self._digest.named).rename_axis("sample")

    @property
    def embedding(self) -> pd.DataFrame | None:
        """The coordinates that were clustered, indexed by patient."""
        discovery = self.results.discovery
        return discovery.embedding.coordinates.rename_axis("sample") if discovery else None

    @property
    def plots(self) -> dict[str, str]:
        """The title of each figure of the report, by the name that `plot` takes."""
        return {name: plot.title for name, plot in self._plots.items()}

    def plot(self, name: str) -> Figure:
        """Draw one of the report's figures.

        Args:
            name: One of `plots`, which is also the figure's file name, such as `kaplan_meier_os`.

        Returns:
            A new Matplotlib figure, which a notebook shows. Change it through `.axes`. Its
            `savefig` writes PNG at 300 dpi, and PDF and SVG with text that can be edited.
            pyplot does not know of it, so `plt.show()` does not show it and it needs no closing.
        """
        from omicsnet.report.sheet import to_figure

        if not isinstance(name, str) or name not in self._plots:
            raise unknown_name(name, self._plots, what="figure")
        return to_figure(self._plots[name].draw)

    @cached_property
    def _plots(self) -> dict[str, Plot]:
        from omicsnet.report.write import plots_of

        return plots_of(self.results)

    def aggregate_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables that say nothing about any one patient."""
        results = self.results
        tables = {"subtypes": self._digest.sizes()}
        if results.discovery and results.discovery.clustering:
            tables["choice_of_k"] = results.discovery.clustering.scores.reset_index(names="k")
        if results.assays:
            tables["assays"] = results.assays.scores
        if results.assessment:
            tables["scores"] = results.assessment.scores.reset_index(names="model")
        return {name: table for name, table in tables.items() if len(table)}

    @cached_property
    def _digest(self) -> Digest:
        return Digest(self.results, self.folder)

    def __repr__(self) -> str:
        return self._digest.text()

    def _repr_html_(self) -> str:
        return self._digest.html()
