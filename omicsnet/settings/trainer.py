"""Where networks train, and where their curves go."""

from dataclasses import dataclass
from typing import Literal

from omicsnet.settings.ranges import Count


@dataclass(frozen=True)
class TrainerSettings:
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    devices: Count = 1
    precision: Literal["32-true", "bf16-mixed"] = "32-true"
