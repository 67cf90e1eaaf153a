"""All the settings of a training run."""

from dataclasses import dataclass, field
from typing import Any, Literal

from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.predict import MatchSettings
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.settings.ranges import Count, Natural
from omicsnet.settings.report import ReportSettings
from omicsnet.settings.survival import (
    DriverSettings,
    PanelSettings,
    PrognosisSettings,
    ScreenSettings,
)
from omicsnet.settings.trainer import LoggerSettings, TrainerSettings
from omicsnet.settings.verdict import VerdictSettings

Stage = Literal["embed", "cluster", "classify", "verdict"]
Ranking = Literal["replication", "gap"]
# Stands in config.yaml for an input that was no file, so that a repeat asks for it.
IN_MEMORY = "(given in Python)"


@dataclass(frozen=True)
class WithinSettings:
    # An earlier run, within one of whose subtypes this run looks for finer ones.
    run: str | None = None
    # That subtype, such as C1.
    subtype: str | None = None

    def __post_init__(self) -> None:
        if (self.run is None) != (self.subtype is None):
            raise ValueError("within.run=RUN and within.subtype=C1 go together. Give both.")


@dataclass(frozen=True)
class TrainSettings:
    # A folder of tables or a cohort.yaml, or a list of several studies; null simulates a cohort.
    cohort: str | list[str] | None = None
    # By clinical column: the values that a patient must have, or a range such as {min:50,max:70}.
    include: dict[str, Any] = field(default_factory=dict)
    # The patients to leave out: identifiers, or files of them.
    exclude: list[str] = field(default_factory=list)
    # The run folder; null takes a new one under runs/.
    out: str | None = None
    # A folder of reference sets: gene table, probe annotation, gene sets, signatures.
    reference: str | None = None
    # A name for the record. The stages read their own settings, never this.
    method_name: str = "shared"
    # The layers to embed; null takes all. The others are still described.
    layers: list[str] | None = None
    # A file of feature names. The layers that it is about are cut down to those.
    features: str | None = None
    # The layers that `features` is about; null works it out, and asks where layers share names.
    features_in: list[str] | None = None
    # The number of subtypes.
    k: Literal["auto"] | Count = "auto"
    # The seed of every random draw.
    seed: Natural = 0
    # Null takes the cores that this process may use, shared between parallel jobs.
    threads: Count | None = None
    # The last stage to run; null runs them all.
    stop_after: Stage | None = None
    # What a sweep ranks by: `replication` (then held-out loss), or the `gap` between the
    # training and validation losses.
    rank_by: Ranking = "replication"
    within: WithinSettings = field(default_factory=WithinSettings)
    prepare: PrepareSettings = field(default_factory=PrepareSettings)
    autoencoder: AutoencoderSettings = field(default_factory=AutoencoderSettings)
    screen: ScreenSettings = field(default_factory=ScreenSettings)
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    classifier: ClassifierSettings = field(default_factory=ClassifierSettings)
    verdict: VerdictSettings = field(default_factory=VerdictSettings)
    prognosis: PrognosisSettings = field(default_factory=PrognosisSettings)
    describe: DescribeSettings = field(default_factory=DescribeSettings)
    drivers: DriverSettings = field(default_factory=DriverSettings)
    panel: PanelSettings = field(default_factory=PanelSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    logger: LoggerSettings = field(default_factory=LoggerSettings)

    def unread(self) -> dict[str, str]:
        """Map each dotted key or section that this method does not read to what would read it."""
        unread = {
            f"{section}.{key}": reader
            for section in ("prepare", "autoencoder", "cluster", "classifier")
            for key, reader in getattr(self, section).unread().items()
        }
        network, classifier = self.autoencoder, self.classifier
        if network.encoder not in ("shared", "linear"):
            unread["cluster.refits"] = "autoencoder=shared or linear"
        if not network.any_layers:
            unread["classifier.refit_patients"] = "an autoencoder for any layers, such as shared"
        elif classifier.source == "codes":
            unread["classifier.selection"] = "classifier.source=features"
        if not self.screen.enabled:
            keys = vars(self.screen).keys() - {"enabled"}
            keys -= {"endpoint"} if self.prepare.follow_up_days else set()
            unread |= {f"screen.{key}": "method=takahashi2020" for key in keys}
        return unread


@dataclass(frozen=True)
class DescribeCommandSettings(TrainSettings):
    """`omicsnet describe` takes the settings of training, and exactly one of these."""

    # A table of sample and subtype or, where no file has this name, a clinical column.
    labels: str | None = None
    # A run whose model assigns the cohort's patients.
    model: str | None = None
    # A finished run whose report is made again.
    run: str | None = None
    # With `model`, for a cohort from another platform: as in `omicsnet predict`.
    match: MatchSettings = field(default_factory=MatchSettings)
