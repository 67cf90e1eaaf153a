"""All the settings of a prediction."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from omicsnet.settings.ranges import Days, NonNegative, Share


class Held(str):
    """The text of a setting, with the value in memory that it stands for."""

    value: Any

    def holding(self, value: Any) -> Self:
        self.value = value
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self


@dataclass(frozen=True)
class MatchSettings:
    # The case mix of a cohort from another platform, by subtype: {C1:0.7,C2:0.3}. Any of these
    # settings implies `platform=other`.
    mix: dict[str, NonNegative] = field(default_factory=dict)
    # Or the training cohort, some of whose patients have that case mix.
    cohort: str | None = None
    # Name them by a clinical column, such as histology,
    column: str | None = None
    # and its values, such as [LUAD];
    values: list[str | int] = field(default_factory=list)
    # or by their identifiers, in a file or a list;
    patients: str | list[str] | None = None
    # or state that the whole training cohort has the new cohort's case mix.
    everyone: bool = False

    def __post_init__(self) -> None:
        named = [self.column is not None, self.patients is not None]
        ways = sum([*named, self.everyone, sum(self.mix.values()) > 0])
        needs_cohort = any(named) or (self.everyone and self.cohort is not None)
        whole = named[0] == bool(self.values) and needs_cohort == (self.cohort is not None)
        if self.given and not (ways == 1 and whole):
            raise ValueError(
                "State the case mix in one way: match.mix={C1:0.7,C2:0.3}, match.everyone=true for "
                "that of training, or match.cohort=DIR with the training patients who are like the "
                "new ones (match.column=NAME with match.values=[...], or match.patients=FILE)."
            )

    @property
    def given(self) -> bool:
        """Whether a case mix is stated."""
        return any(vars(self).values())

    @property
    def description(self) -> str:
        """Say whose case mix it is, to follow a comma."""
        if self.column is not None:
            values = " or ".join(map(str, self.values))
            return f", that of the training patients with {self.column} {values}"
        return "" if self.patients is None else ", that of the training patients listed"


@dataclass(frozen=True)
class PredictSettings:
    # A run folder, or its model folder.
    model: str | None = None
    # The new patients: a folder of tables or a cohort.yaml, or a list of several studies.
    cohort: str | list[str] | None = None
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
    # `other` reads patients from another platform, by whichever features both have.
    platform: Literal["same", "other"] = "same"
    # On another platform, a call is withheld where less accuracy than this is to be expected; null
    # is halfway between chance and 1.
    min_accuracy: Share | None = None
    # The clinical column of studies, each of which is matched apart; null takes the cohort as one.
    study: str | None = "study"
    # A new folder in which to keep this cohort's calibration, for later patients of its laboratory.
    save_calibration: str | None = None
    # Such a folder. It implies `platform=other`.
    calibration: str | None = None
    match: MatchSettings = field(default_factory=MatchSettings)

    def __post_init__(self) -> None:
        for name in ("min_accuracy", "save_calibration", "study"):
            if getattr(self, name) != getattr(PredictSettings, name) and not self.crosses:
                raise ValueError(f"{name} is read only with platform=other. Add that.")
        if self.crosses and self.min_coverage != PredictSettings.min_coverage:
            raise ValueError("Another platform is judged by min_accuracy. Leave out min_coverage.")
        if self.calibration is not None and (self.match.given or self.save_calibration):
            raise ValueError("A calibration is complete. Leave out match.* and save_calibration.")

    @property
    def crosses(self) -> bool:
        """Whether the patients are from another platform."""
        return self.platform == "other" or self.match.given or self.calibration is not None
