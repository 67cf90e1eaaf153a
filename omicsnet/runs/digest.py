"""How a run shows in a terminal and a notebook."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.evaluate.sentences import drawn_tree
from omicsnet.report.contents import Contents
from omicsnet.runs.summary import summarise
from omicsnet.stats.categories import natural_order
from omicsnet.wording import listed, with_names

_WIDTH = 100
_WITHHELD = "is not tested"
# The notes that say that data went unused, or what a learner needs: a pattern for each topic.
# The report has all notes.
_UNUSED = (
    "Not read",
    "Not used(:|, as)|Taken for patients",
    _WITHHELD,
    "^Set aside",
    "count as sequenced",
    "as a code for a missing value",
    "list of features",
    "[Tt]he learner ",
    "plays no part|left out: its autoencoder",
)
_FINDINGS = {
    "swap": "probable sample swaps",
    "duplicate": "nearly identical samples",
    "outlier": "outlying patients",
    "batch": "batch effects",
    "text": "text among clinical numbers",
    "code": "numbers that may be codes for a missing value",
    "scale": "values that do not suit their declared scale",
    "dates": "feature names turned into dates",
    "missing": "patients who lack most values",
}


@dataclass(frozen=True)
class Digest:
    """A run's verdict, subtypes and cautions, in a few paragraphs."""

    results: Contents
    folder: Path | None

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.results)

    def text(self) -> str:
        fill = textwrap.TextWrapper(_WIDTH, break_on_hyphens=False).fill
        blocks = [fill(line) for line in self._sentences()]
        if len(sizes := self.sizes()) > 1:
            blocks.append(sizes.to_string(index=False, na_rep="-", float_format="{:.2f}".format))
        blocks += self._tree()
        return "\n\n".join([*blocks, *map(fill, self._cautions()), *self._where()])

    def html(self) -> str:
        blocks = [f"<p>{escape(line)}</p>" for line in self._sentences()]
        if len(sizes := self.sizes()) > 1:
            blocks.append(sizes.to_html(index=False, na_rep="", float_format="{:.2f}".format))
        blocks += [f"<pre>{escape(tree)}</pre>" for tree in self._tree()]
        blocks += [f"<p>{escape(line)}</p>" for line in (*self._cautions(), *self._where())]
        return "".join(blocks)

    def _tree(self) -> list[str]:
        tree = self.results.tree
        return [self.named("\n".join(drawn_tree(tree)))] if tree and len(tree.splits) > 1 else []

    def named(self, text: str) -> str:
        return with_names(text, self._names)

    @cached_property
    def _names(self) -> dict[str, str]:
        labels = self.results.labels
        return self.results.settings.report.shown_names(
            natural_order(() if labels is None else labels)
        )

    def _where(self) -> list[str]:
        judged = bool(self.summary["verdict"])
        if self.folder is None:
            return ['The statistics are in this run\'s .summary["verdict"].'] * judged
        page = self.folder / "report.html"
        if page.exists():
            place = f"The statistics and figures are in the report: {page}"
        else:
            place = "The statistics are in summary.json. " * judged + f"Results: {self.folder}"
        return [f"Finished in {sum(self.summary['seconds'].values()):.0f} s. {place}"]

    def _sentences(self) -> list[str]:
        results, sentences = self.results, list(self.summary["opening"])
        if (stage := results.settings.stop_after) and not results.assessment:
            judged = "" if stage == "verdict" else ", so no subtypes have been judged"
            sentences.append(f"The run stopped after the {stage} stage{judged}.")
        if results.cohort.simulated:
            sentences.append("This cohort is simulated.")
        return sentences

    def _cautions(self) -> list[str]:
        """Return a paragraph for each way in which the inputs may not be what the user thinks."""
        cohort = self.results.cohort
        of_layers = (f"{n}: {note}" for n, layer in cohort.layers.items() for note in layer.notes)
        notes = [*cohort.notes, *of_layers, *self.summary["notes"]]
        unfolded = self._unfolded()
        said = " ".join([*self.summary["opening"], *unfolded])
        notes = [note for note in notes if note not in said]
        cautions = [" ".join(filter(re.compile(topic).search, notes)) for topic in _UNUSED]
        if topics := dict.fromkeys(finding.topic for finding in self.results.checks or ()):
            kinds = listed(_FINDINGS.get(topic, topic) for topic in topics)
            cautions.append(f"The input checks found {kinds}: `omicsnet check` names them.")
        return [text for text in (*unfolded, *cautions) if text]

    def _unfolded(self) -> list[str]:
        """Return the parts of the verdict that say what went unused, or what to do next."""
        results = self.results
        parts = [results.matching or ""] if results.validation else []
        if (verdict := results.verdict) is None:
            return parts
        clustering = results.discovery.clustering if results.discovery else None
        if verdict.structure and verdict.structure.artefact:
            parts.append(verdict.structure.artefact.remedy)
        elif clustering and clustering.at_limit:
            parts.append("There may be more subtypes: raise cluster.max_k.")
        said = verdict.prognosis.sentences if verdict.prognosis else ()
        withheld = [text for text in said if _WITHHELD in text]
        notes = " ".join(results.cohort.notes)
        parts += [text for text in withheld if text.removesuffix(".") not in notes]
        return [*parts, verdict.sentences.get("left_out", "")]

    def sizes(self) -> pd.DataFrame:
        results = self.results
        if results.labels is None:
            return pd.DataFrame()
        columns = {"patients": results.labels.value_counts()}
        if results.assigned is not None and len(results.assigned):
            columns["assigned"] = results.assigned.value_counts()
        table = pd.DataFrame(columns).fillna(0).astype(int)
        if results.verdict and results.verdict.replication:
            table["stability"] = results.verdict.replication.by_subtype["resamples"]
        names = results.settings.report.shown_names(natural_order(table.index))
        return table.loc[list(names)].rename(index=names).reset_index(names="subtype")
