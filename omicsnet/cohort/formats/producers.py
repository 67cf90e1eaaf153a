"""Programs whose tables need more than the general rules, each known by its column titles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import find_column, key
from omicsnet.cohort.data import Kind
from omicsnet.cohort.scales import Scale
from omicsnet.stats.arrays import Bools


@dataclass(frozen=True)
class Producer:
    """Titles are written as `cells.key` gives them."""

    name: str
    # The table has all of these.
    marks: tuple[str, ...]
    kind: Kind
    # The column that names the features: the first of these that is there.
    feature: tuple[str, ...]
    scale: Scale | None = None
    # Columns of numbers that describe a feature, beside those that any table may have.
    annotations: tuple[str, ...] = ()
    # True where each sample's titles name a measure, so that every other column is an annotation.
    titled_measures: bool = False
    # In a long table: the column of samples, and one that tells apart features of one name.
    sample: str | None = None
    assay: str | None = None
    # By column: a pattern for the rows that are decoys, contaminants or controls.
    rejected: Mapping[str, str] = field(default_factory=dict)


_DECOY = r"(con|rev)__|(contam|cont|rev)_|crap\W"
_MAXQUANT_NAMES = ("protein_ids", "majority_protein_ids")
_MAXQUANT_FLAGS = ("reverse", "potential_contaminant", "contaminant", "only_identified_by_site")

PRODUCERS = (
    *(
        Producer(
            "MaxQuant",
            (title,),
            "protein",
            _MAXQUANT_NAMES,
            titled_measures=True,
            # A spreadsheet takes a lone + for a formula, so any mark counts.
            rejected=dict.fromkeys(_MAXQUANT_FLAGS, r"(?!false|0)\S")
            | dict.fromkeys(_MAXQUANT_NAMES, _DECOY),
        )
        for title in reversed(_MAXQUANT_NAMES)
    ),
    Producer(
        "FragPipe",
        ("protein", "protein_id"),
        "protein",
        ("protein_id",),
        titled_measures=True,
        rejected={"protein": _DECOY},
    ),
    Producer(
        "FragPipe",
        ("index", "numberpsm"),
        "protein",
        ("index",),
        annotations=("numberpsm", "maxpepprob", "referenceintensity"),
    ),
    Producer(
        "DIA-NN",
        ("run", "protein_group"),
        "protein",
        ("protein_group",),
        sample="run",
        rejected={"protein_group": _DECOY},
    ),
    Producer(
        "DIA-NN",
        ("protein_group",),
        "protein",
        ("precursor_id", "protein_group"),
        annotations=(
            *("n_sequences", "n_proteotypic_sequences"),
            *("proteotypic", "precursor_charge"),
        ),
        rejected={"protein_group": _DECOY},
    ),
    Producer(
        "Spectronaut",
        ("r_filename", "pg_proteingroups"),
        "protein",
        ("pg_proteingroups",),
        sample="r_filename",
    ),
    Producer(
        "Olink",
        ("sampleid", "assay", "npx"),
        "protein",
        ("assay",),
        "log",
        sample="sampleid",
        assay="olinkid",
        rejected=dict.fromkeys(("sample_type", "sampletype"), r".*control")
        | {"sampleid": r"control_sample|neg_ctrl|plate_ctrl", "assaytype": r".*_ctrl"},
    ),
    Producer(
        "featureCounts",
        ("geneid", "chr", "start", "end", "strand", "length"),
        "mrna",
        ("geneid",),
        "counts",
    ),
)


def producer_of(titles: Iterable[str]) -> Producer | None:
    """Return the program that writes these titles, if it is known."""
    keys = set(map(key, titles))
    return next((producer for producer in PRODUCERS if keys.issuperset(producer.marks)), None)


def rejected_rows(producer: Producer | None, text: pd.DataFrame, notes: list[str]) -> Bools:
    """Mark the rows that the producer flags as no measurement of a patient."""
    rejected = np.zeros(len(text), bool)
    for title, pattern in producer.rejected.items() if producer else ():
        if (column := find_column(text.columns, [title])) is not None:
            rejected |= text.iloc[:, column].str.match(pattern, case=False, na=False).to_numpy(bool)
    if rejected.any():
        notes.append(f"Rows left out as decoys, contaminants or controls: {rejected.sum():,}.")
    return rejected
