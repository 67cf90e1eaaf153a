"""What every reader of measurements returns."""

from dataclasses import dataclass, field

import pandas as pd

from omicsnet.cohort.data import Doubt, Genome, Kind
from omicsnet.cohort.scales import Scale


@dataclass(frozen=True, eq=False)
class Matrix:
    """Numbers with their labels as the file has them, and whatever else the format states."""

    # Labels may repeat.
    values: pd.DataFrame
    source: str
    format: str
    # None where the format does not say.
    features_in_rows: bool | None = True
    # The title of the identifier column.
    corner: str = ""
    kind: Kind | None = None
    scale: Scale | None = None
    # The column that was taken, where the file has several for each sample.
    measure: str | None = None
    # The samples as the file writes them, where `values` has shorter names.
    written: tuple[str, ...] = ()
    # True for a file of one sample that does not say whose it is.
    named_by_file: bool = False
    # True where the reader applied `where:`.
    filtered: bool = False
    # A long table of several assays has a matrix for each, and no values of its own.
    views: dict[str, "Matrix"] = field(default_factory=dict)
    view_column: str = ""
    # Gene symbols, and gene types, indexed by feature.
    genes: pd.Series | None = None
    biotypes: pd.Series | None = None
    # Text indexed by sample, where the file also describes its samples.
    traits: pd.DataFrame | None = None
    # Copy-number segments, from which the values have yet to be made.
    segments: pd.DataFrame | None = None
    genome: Genome | None = None
    absent_is_zero: bool = False
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()


@dataclass
class Log:
    """What is said, and what is left open, while something is read."""

    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
