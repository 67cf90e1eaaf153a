"""What fitting produces."""

from dataclasses import dataclass, field

import pandas as pd

from omicsnet.cluster.artefacts import Explanations
from omicsnet.cluster.results import Clustering
from omicsnet.cohort.data import Cohort
from omicsnet.model.embedder import Embedder
from omicsnet.prepare.set_aside import SetAside
from omicsnet.stats.arrays import Floats
from omicsnet.training.runtime import History


@dataclass(frozen=True)
class Embedding:
    embedder: Embedder
    # The embedded layers, with all their patients.
    cohort: Cohort
    # Discovery patients by dimensions: exactly what is clustered.
    coordinates: pd.DataFrame
    histories: dict[str, History] = field(default_factory=dict)
    # The share of the coordinates' variance that a joint network has.
    network_share: float | None = None
    # The layers whose own splits were damped before that network read them.
    damped: tuple[str, ...] = ()
    # Sentences on what preprocessing did and skipped.
    notes: tuple[str, ...] = ()
    # The features that were left out for lying on X or Y, or following sex.
    sex_linked: tuple[str, ...] = ()
    # Why this embedding must not be clustered, such as a collapsed network.
    failure: str | None = None
    # With linear axes: their coordinates from continuous layers, which test structure,
    linear: pd.DataFrame | None = None
    # whether any layer has a component above noise,
    has_signal: bool = True
    # the principal component scores of each layer that has,
    layer_scores: dict[str, pd.DataFrame] = field(default_factory=dict)
    # and each layer's part of the coordinates.
    layer_codes: dict[str, pd.DataFrame] = field(default_factory=dict)
    # What the consensus spans: the coordinates under refits of the axes, or by each member.
    variants: tuple[Floats, ...] = ()
    # After a survival screen: every code, and by code its layer, hazard_ratio, p and selected.
    unscreened: pd.DataFrame | None = None
    screen: pd.DataFrame | None = None

    @property
    def explanations(self) -> Explanations:
        """What could account for a gap, other than the tumours."""
        features = {name: each.features for name, each in self.embedder.transforms.items()}
        return Explanations(self.cohort, self.layer_scores, features)


@dataclass(frozen=True)
class Discovery:
    embedding: Embedding
    # None where the run stopped after embedding.
    clustering: Clustering | None
    set_aside: SetAside = field(default_factory=SetAside)
