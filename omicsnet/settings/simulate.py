"""The values that the simulator can take. None leaves its own default."""

from dataclasses import dataclass

from omicsnet.settings.ranges import Count, Natural, NonNegative, Positive, Share


@dataclass(frozen=True, kw_only=True)
class SimulateSettings:
    """What both the command and the Python call take."""

    patients: Count | None = None
    subtypes: Count | None = None
    seed: Natural | None = None
    separation: NonNegative | None = None
    hazard_ratio: Positive | None = None
    batch_effect: NonNegative | None = None
    artefact: str | None = None
    missing_layers: Share | None = None
    missing_cells: Share | None = None


@dataclass(frozen=True, kw_only=True)
class SimulatorSettings(SimulateSettings):
    """The Python call takes more."""

    features: dict[str, Count] | None = None
    informative: Share | None = None
    carriers: list[str] | None = None
    gradients: Natural | None = None
    gradient_strength: NonNegative | None = None
