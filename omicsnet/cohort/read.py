"""Read a cohort from wherever the user has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort, Kind, Layer, Roles
from omicsnet.cohort.references import References
from omicsnet.cohort.scales import Scale
from omicsnet.cohort.tables import read_numbers, read_table
from omicsnet.errors import InputError


@dataclass(frozen=True)
class Expected:
    """What a model knows of a layer, which settles what one patient's values cannot."""

    kind: Kind
    scale: Scale
    features: Sequence[str]


def read_cohort(
    source: Any,
    references: References | None = None,
    *,
    layers: Sequence[str] | None = None,
    expected: Mapping[str, Expected] | None = None,
) -> Cohort:
    if isinstance(source, Cohort):
        return source.select(layers)
    folder = Path(source)
    found = {}
    for kind in get_args(Kind):
        for path in folder.glob(f"{kind}.tsv*"):
            if layers is None or kind in layers:
                values = pd.read_csv(path, sep="\t", index_col=0).T.astype(np.float32)
                found[kind] = Layer(
                    kind, kind, values.rename_axis(index="sample", columns=None), _scale(values)
                )
    if not found:
        raise InputError(f"{folder} holds no layer.")
    clinical = pd.DataFrame()
    if (folder / "clinical.tsv").exists():
        text = dict.fromkeys(("sample", "site", "tissue_source_site", "cohort", "batch"), str)
        clinical = pd.read_csv(folder / "clinical.tsv", sep="\t", dtype=text).set_index("sample")
        for name in [c for c in clinical if c.endswith("_event")]:
            if name.replace("_event", "_time") not in clinical:
                clinical[name.replace("_event", "_time")] = clinical["os_time"]
    roles = Roles(
        tuple(c for c in clinical if c.endswith(("site", "batch", "platform", "cohort"))),
        tuple(c for c in clinical if "subtype" in c or c == "histology"),
        tuple(c for c in clinical if c in ("age", "sex", "stage", "grade")),
    )
    return Cohort(found, clinical, roles, name=folder.name)


def _scale(frame: pd.DataFrame) -> Scale:
    values = frame.to_numpy()
    low, high = np.nanmin(values), np.nanmax(values)
    whole = not np.nanmax(values % 1)
    if low >= 0 and high <= 1:
        return "binary" if whole else "beta"
    if low >= 0 and high > 50:
        return "counts" if whole else "linear"
    return "calls" if whole else "log"


def read_labels(path: str | Path, patients: pd.Index) -> pd.Series:
    """Return the subtypes in a table of sample and subtype, for those of `patients` in it."""
    table = read_table(path)
    labels = table.set_index(table.columns[0]).iloc[:, 0].dropna()
    return labels[labels.index.isin(patients)]


def read_patient_numbers(path: str | Path, patients: pd.Index) -> pd.DataFrame:
    """Return patients by variables from a numeric table in either orientation."""
    table = read_numbers(path)
    table = table.T if table.columns.isin(patients).any() else table
    return table[table.index.isin(patients)]
