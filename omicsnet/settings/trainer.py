"""Where networks train, and where their curves go."""

from dataclasses import dataclass
from typing import Literal

from omicsnet.settings.ranges import Count, NonNegative


@dataclass(frozen=True)
class TrainerSettings:
    """The hardware that trains, and how often it saves."""

    # `auto` takes a CUDA device where one works; `gpu` insists on one.
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    # With more than one, each batch is split between that many processes.
    devices: Count = 1
    # `bf16-mixed` is faster only on hardware that has bfloat16.
    precision: Literal["32-true", "bf16-mixed"] = "32-true"
    # Seconds of training between checkpoints; 0 saves after every epoch.
    checkpoint_seconds: NonNegative = 30.0


@dataclass(frozen=True)
class LoggerSettings:
    """Where the curves go, and what may leave the machine."""

    # `csv` writes the curves into the run folder; `wandb` also tracks the run in W&B.
    kind: Literal["csv", "wandb"] = "csv"
    # The W&B project.
    project: str = "omicsnet"
    # The W&B team or user; null takes the account's default.
    entity: str | None = None
    # The W&B group; null gives the jobs of a sweep one group.
    group: str | None = None
    # Keep the W&B files in the run folder and contact no host; false follows W&B's own mode.
    offline: bool = False
    # Also send tables and figures that hold identifiers or one value per patient.
    send_patient_data: bool = False
    # Also send the settings that are local paths.
    send_paths: bool = False
    # Also send the model: as an artifact, or among the run's files if it is offline.
    send_model: bool = False
