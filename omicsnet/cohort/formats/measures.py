"""The columns that TCGA's producers write for each sample, and what each holds."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from omicsnet.cohort.cells import find_column, key
from omicsnet.cohort.data import Kind
from omicsnet.cohort.scales import Scale
from omicsnet.errors import InputError


class Measure(NamedTuple):
    kind: Kind | None
    scale: Scale | None


# In order of preference, where a file has several.
MEASURES = {
    "unstranded": Measure("mrna", "counts"),
    "read_count": Measure("mirna", "counts"),
    "normalized_count": Measure("mrna", "linear"),
    "raw_count": Measure("mrna", "counts"),
    "raw_counts": Measure("mrna", "counts"),
    "beta_value": Measure("methylation", "beta"),
    "protein_expression": Measure("rppa", "log"),
    "copy_number": Measure("cnv", None),
    "stranded_first": Measure("mrna", "counts"),
    "stranded_second": Measure("mrna", "counts"),
    "tpm_unstranded": Measure("mrna", "linear"),
    "fpkm_unstranded": Measure("mrna", "linear"),
    "fpkm_uq_unstranded": Measure("mrna", "linear"),
    "reads_per_million_mirna_mapped": Measure("mirna", "linear"),
}


def choose_measure(source: str, titles: Iterable[str], wanted: str | None) -> tuple[str, Measure]:
    """Return the title that the user wants, or else the preferred one, or else the first."""
    offered = list(dict.fromkeys(titles))
    position = find_column(offered, [key(wanted)] if wanted else list(MEASURES))
    if wanted and position is None:
        raise InputError(f"{source} has no column {wanted!r}. Choose from: {', '.join(offered)}.")
    title = offered[position or 0]
    logged = re.match(r"log2 lowess", title)
    return title, MEASURES.get(
        key(title), Measure("mrna", "log") if logged else Measure(None, None)
    )
