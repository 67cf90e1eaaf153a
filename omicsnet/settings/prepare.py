"""How layers become network inputs."""

from dataclasses import dataclass, field
from typing import Literal

from omicsnet.errors import InputError
from omicsnet.settings.ranges import Count, NonNegative, Share


@dataclass(frozen=True)
class PrepareSettings:
    # `adaptive` suits each kind of layer; `minmax` maps expression to [0, 1];
    # `patient` standardises each patient within each layer; `normal` takes the normal scores of
    # each feature's ranks, as `adaptive` does in a run with a target.
    scaling: Literal["adaptive", "minmax", "patient", "normal"] = "adaptive"
    # The most variable features that a layer keeps; null keeps all.
    top_features: Count | None = 5000
    # Expression features that are zero in more than this share of patients are dropped.
    max_zero_share: Share = 0.5
    # Features missing in more than this share of patients are dropped.
    max_missing_share: Share = 0.2
    # Patients missing more than this share of methylation probes count as not measured.
    max_patient_missing_share: Share = 0.9
    # Fill a training patient's missing cell from the feature's mean, or from the nearest patients.
    imputation: Literal["mean", "knn"] = "mean"
    # How many nearest patients `knn` averages.
    neighbours: Count = 5
    # Given a gene table, keep protein-coding mRNAs only.
    coding_only: bool = False
    # Given a probe annotation: `filter` drops X/Y, SNP and cross-reactive probes, and
    # `islands` averages each gene's island probes within 1,500 bp upstream of its start.
    probes: Literal["keep", "filter", "islands"] = "filter"
    # Discovery patients must have been followed for between these many days; null admits all.
    follow_up_days: tuple[NonNegative, NonNegative] | None = None
    # `drop` keeps features of X and Y, and any others that tell the sexes apart, out of discovery.
    sex_chromosomes: Literal["drop", "keep"] = "drop"
    # The samples that take no part in discovery: all but one of those that are nearly identical,
    # and those that the clinical table calls normal tissue.
    set_aside: list[Literal["duplicates", "normals"]] = field(
        default_factory=lambda: ["duplicates", "normals"]
    )
    # The clinical column of studies, whose offsets and scales are taken out; null leaves them in.
    study: str | None = "study"
    # Clinical columns whose effect is removed before embedding, such as a batch.
    remove: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.follow_up_days and self.follow_up_days[0] > self.follow_up_days[1]:
            raise InputError("prepare.follow_up_days must rise, as in [1,3650].")

    def unread(self) -> dict[str, str]:
        """Map each key that the other values leave unread to the setting that would read it."""
        return {} if self.imputation == "knn" else {"neighbours": "prepare.imputation=knn"}
