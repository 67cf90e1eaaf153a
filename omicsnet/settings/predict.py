"""All the settings of a prediction."""

from dataclasses import dataclass, field
from pathlib import Path

from omicsnet.settings.ranges import Days, Share


@dataclass(frozen=True)
class MatchSettings:
    # For another platform: the training cohort. Each feature of the new cohort is given the
    # mean and spread that it has in the training patients named below.
    cohort: str | None = None
    # Name them by a clinical column, such as histology,
    column: str | None = None
    # and its values, such as [LUAD];
    values: list[str | int] = field(default_factory=list)
    # or by a file of identifiers;
    patients: str | None = None
    # or state that the whole training cohort has the new cohort's case mix.
    everyone: bool = False

    @property
    def description(self) -> str:
        if self.column is not None:
            return f" with {self.column} {' or '.join(map(str, self.values))}"
        return "" if self.patients is None else f" named in {Path(self.patients).name}"


@dataclass(frozen=True)
class PredictSettings:
    # A run folder, or its model folder.
    model: str | None = None
    # The new patients: a folder of tables or a cohort.yaml.
    cohort: str | None = None
    # The table of calls to write: comma-separated if it ends in .csv, else tab-separated.
    out: str | None = None
    # A table to write the called patients' coordinates into.
    embedding: str | None = None
    # A folder to write the called patients' absent layers into, as rebuilt from their others.
    rebuilt: str | None = None
    # A folder with a gene table, to translate Ensembl or Entrez identifiers.
    reference: str | None = None
    # The layers to use; null takes all that the model knows.
    layers: list[str] | None = None
    # A layer that has less than this share of the model's features is set aside.
    min_coverage: Share = 0.5
    # False also calls patients who are unlike the training data; `reason` still says so.
    withhold: bool = True
    # Call from the small feature panel that the run chose for this layer.
    panel: str | None = None
    # For a model of an endpoint: the days at which to give survival; null takes the run's own.
    times: Days | None = None
    match: MatchSettings = field(default_factory=MatchSettings)
