"""What a report is made from."""

from dataclasses import dataclass, field

import pandas as pd

from omicsnet.cluster.results import Tree
from omicsnet.cohort.checks import Finding
from omicsnet.cohort.data import Cohort
from omicsnet.describe.results import Description, Drivers, Panel, Validation
from omicsnet.evaluate.outcomes import AssignedSurvival, Prognosis
from omicsnet.evaluate.results import Verdict
from omicsnet.evaluate.target_results import Assessment
from omicsnet.heads.metrics import AssayTable
from omicsnet.model.loadings import Loadings, find_loadings
from omicsnet.settings.train import TrainSettings
from omicsnet.training.results import Discovery


@dataclass(frozen=True)
class Contents:
    """The results of the stages that ran. Subtypes carry their original names throughout."""

    # Every layer that was read, embedded or not.
    cohort: Cohort
    settings: TrainSettings
    # The subtype of each discovery patient; None where the run stopped after embedding.
    labels: pd.Series | None = None
    # The subtypes of the patients who were assigned from fewer layers.
    assigned: pd.Series | None = None
    # Where the labels come from, if this run did not find them: the name of a file or a run.
    labels_source: str | None = None
    checks: tuple[Finding, ...] | None = None
    # For labels made elsewhere: the embedding in which they were tested, with no clustering.
    discovery: Discovery | None = None
    assays: AssayTable | None = None
    verdict: Verdict | None = None
    assigned_survival: AssignedSurvival | None = None
    description: Description | None = None
    # Both by layer.
    drivers: dict[str, Drivers] = field(default_factory=dict)
    panels: dict[str, Panel] = field(default_factory=dict)
    # For a run's subtypes in another cohort: how they hold, and their survival in the run's own.
    validation: Validation | None = None
    discovery_prognosis: Prognosis | None = None
    # For a cohort from another platform: how it was matched with the training data.
    matching: str | None = None
    # In a run with a target, or for its model in another cohort. No other stage then runs.
    assessment: Assessment | None = None
    # Seconds by stage, and versions by library.
    seconds: dict[str, float] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    def loadings(self, most: int | None = None) -> Loadings | None:
        """Find what makes each axis of the embedding, or the `most` leading ones."""
        if self.discovery is None:
            return None
        own = self.discovery.embedding
        return find_loadings(own.embedder, own.cohort, own.coordinates, most)

    @property
    def tree(self) -> Tree | None:
        """The levels that hold, where `k=auto` chose by evidence."""
        clustering = self.discovery.clustering if self.discovery else None
        if clustering is None or clustering.tree is None:
            return None
        structure = self.verdict.structure if self.verdict else None
        # The verdict's refits may have overturned what choosing K found.
        if structure and clustering.structure and structure.kind != clustering.structure.kind:
            return Tree.flat(clustering.labels, structure.kind)
        return clustering.tree
