"""All the settings of a training run."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from annotated_types import MinLen

from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.head import HeadSettings
from omicsnet.settings.predict import MatchSettings, PredictSettings
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.settings.ranges import Count, Days, Natural, Share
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
Names = str | Annotated[list[str], MinLen(1)]
# What an embedding does not depend on, but for a few of the `cluster` settings.
AFTER_EMBEDDING = (
    *("k", "cluster", "classifier", "verdict", "prognosis", "describe", "drivers", "panel"),
    *("report", "logger", "rank_by", "stop_after", "out"),
)
# What only the search for subtypes reads.
_DISCOVERY = (
    *("k", "rank_by", "screen", "cluster", "verdict", "prognosis", "describe", "drivers"),
    *("prepare.follow_up_days", "prepare.sex_chromosomes", "panel.enabled", "panel.folds"),
    *("autoencoder.pac_every", "autoencoder.network_share", "autoencoder.nonlinear"),
    "autoencoder.max_inputs",
    *(f"classifier.{key}" for key in ("inputs", "source", "selection", "refit_patients")),
    *("classifier.test_share", "classifier.test_splits", "report.umap", "report.map_patients"),
)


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
    # Classes to learn, in place of finding subtypes: a table of sample and subtype, a run folder
    # or, where nothing has this name, a clinical column.
    labels: str | None = None
    # An endpoint, such as os, to learn a risk score for; or numeric clinical columns to learn.
    outcome: Names | None = None
    # With a target: clinical columns that enter the model unpenalised.
    covariates: Names | None = None
    # With a target: a clinical column of fold numbers, or of train and test; or a number of
    # folds. Null deals five.
    folds: str | None = None
    # With an endpoint: the days at which to give survival; null takes 1, 3 and 5 years.
    times: Days | None = None
    # The layers to embed; null takes all. The others are still described.
    layers: list[str] | None = None
    # A file of feature names, or a list. The layers that it is about are cut down to those.
    features: Names | None = None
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
    # training and validation losses. Runs with a target rank by their held-out score.
    rank_by: Ranking = "replication"
    within: WithinSettings = field(default_factory=WithinSettings)
    prepare: PrepareSettings = field(default_factory=PrepareSettings)
    autoencoder: AutoencoderSettings = field(default_factory=AutoencoderSettings)
    screen: ScreenSettings = field(default_factory=ScreenSettings)
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    classifier: ClassifierSettings = field(default_factory=ClassifierSettings)
    head: HeadSettings = field(default_factory=HeadSettings)
    verdict: VerdictSettings = field(default_factory=VerdictSettings)
    prognosis: PrognosisSettings = field(default_factory=PrognosisSettings)
    describe: DescribeSettings = field(default_factory=DescribeSettings)
    drivers: DriverSettings = field(default_factory=DriverSettings)
    panel: PanelSettings = field(default_factory=PanelSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    logger: LoggerSettings = field(default_factory=LoggerSettings)

    def __post_init__(self) -> None:
        if self.labels is not None and self.outcome is not None:
            raise ValueError("A run has one target. Give labels= or outcome=, and not both.")
        if not self.has_target:
            return
        if not self.autoencoder.any_layers or self.screen.enabled:
            raise ValueError(
                "A target is learned from an encoder of any layers, with no survival screen. Leave "
                "out method=, and choose autoencoder=linear, masked, variational or contrastive."
            )
        if self.stop_after not in (None, "verdict"):
            raise ValueError("With a target, stop_after can only be verdict, which skips the page.")

    @property
    def prefix(self) -> str:
        """What comes before a subtype's number in its name."""
        return "C" if self.within.subtype is None else f"{self.within.subtype}."

    @property
    def has_target(self) -> bool:
        """Whether the run learns labels or an outcome, in place of finding subtypes."""
        return self.labels is not None or self.outcome is not None

    def for_target(self) -> Self:
        """Return what the defaults mean where there is a target, and so a fit for every fold."""
        network, scaling = self.autoencoder, self.prepare.scaling
        scaling = "normal" if scaling == "adaptive" else scaling
        return replace(
            self,
            prepare=replace(self.prepare, scaling=scaling, sex_chromosomes="keep"),
            autoencoder=replace(network, kind="linear") if network.kind == "shared" else network,
        )

    def for_embedding(self) -> dict[str, Any]:
        """Return the settings that an embedding, and the curves of its training, depend on."""
        own = {name: value for name, value in vars(self).items() if name not in AFTER_EMBEDDING}
        if self.autoencoder.pac_every:
            return own | {"k": self.k, "cluster": self.cluster}
        spanned = ("consensus", "refits", "resamples", "resample_share")
        return own | {name: getattr(self.cluster, name) for name in spanned}

    def unread(self) -> dict[str, str]:
        """Map each dotted key or section that this method does not read to what would read it."""
        if self.has_target:
            return self._unread_with_target()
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
        unread |= dict.fromkeys(("covariates", "folds", "head"), "train labels= or outcome=")
        return unread | ({"times": "outcome="} if self.outcome is None else {})

    def _unread_with_target(self) -> dict[str, str]:
        own, labels = self.for_target(), self.labels is not None
        sections = {name: getattr(own, name).unread() for name in ("prepare", "classifier")}
        sections["head"] = self.head.unread(labels=labels)
        sections["autoencoder"] = own.autoencoder.unread()
        if self.autoencoder.kind == "shared":
            networks = "autoencoder=masked, variational or contrastive"
            sections["autoencoder"] = dict.fromkeys(sections["autoencoder"], networks)
        unread = {f"{n}.{key}": why for n, keys in sections.items() for key, why in keys.items()}
        for_labels = ("classifier", "report.names", "report.order", "report.colours")
        unread |= {"times": "outcome="} if labels else dict.fromkeys(for_labels, "labels=")
        return unread | dict.fromkeys(_DISCOVERY, "a run that has no labels= or outcome=")


def as_list(names: Names | None) -> list[str]:
    """A sweep gives one name where a run gives a list."""
    return [names] if isinstance(names, str) else names or []


@dataclass(frozen=True)
class DescribeCommandSettings(TrainSettings):
    """`omicsnet describe` takes the settings of training, and exactly one of these."""

    # A table of sample and subtype, a run folder or a clinical column. Beside the `model` of a
    # target, this or `outcome` says where the target is, if it has another name.
    labels: str | None = None
    # A run whose model assigns the cohort's patients.
    model: str | None = None
    # A finished run whose report is made again.
    run: str | None = None
    # With `model`: `other` for a cohort from another platform.
    platform: Literal["same", "other"] = "same"
    # As in `omicsnet predict`.
    min_accuracy: Share | None = None
    # As in `omicsnet predict`.
    calibration: str | None = None
    match: MatchSettings = field(default_factory=MatchSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.for_prediction().crosses and self.model is None:
            raise ValueError("platform, calibration and match.* are read only with model=RUN.")

    def for_prediction(self) -> PredictSettings:
        """Return the settings with which `model` assigns the patients."""
        names = ("reference", "layers", "times", "platform", "min_accuracy", "calibration", "match")
        settings = PredictSettings(**{name: getattr(self, name) for name in names})
        return replace(settings, study=self.prepare.study) if settings.crosses else settings

    @property
    def has_target(self) -> bool:
        """Describing learns nothing."""
        return False

    def unread(self) -> dict[str, str]:
        """A saved model may be one of an endpoint, which reads `times`."""
        return {key: why for key, why in super().unread().items() if key != "times"}
