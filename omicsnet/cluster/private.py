"""Splits that one layer shows alone. The shared axes bury them, so they are sought apart."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from omicsnet.cluster.artefacts import Explanations
from omicsnet.cluster.gaps import OVERWHELMING, TESTABLE, measure_valley
from omicsnet.cluster.kmeans import PointSet, some_rows
from omicsnet.cluster.views import equalised

# A batch that could shape subtypes lies among this many leading components, and cuts them into
# no more than half as many groups.
_COMPONENTS = 10


def private_splits(explanations: Explanations, seed: int) -> dict[str, float]:
    """By layer, strongest first: the score of its clearest gap that no other layer shows."""
    gaps = {
        name: next(private_gaps(explanations, name, seed), None) for name in explanations.scores
    }
    found = {name: gap[0] for name, gap in gaps.items() if gap}
    return {name: found[name] for name in sorted(found, key=found.__getitem__)[::-1]}


def private_gaps(
    explanations: Explanations, name: str, seed: int
) -> Iterator[tuple[float, pd.Series]]:
    """Yield the score of each gap that only this layer shows, and who is on its second side."""
    layers = explanations.cohort.layers
    if len(layers) == 1 or layers[name].has_events:
        return
    scores = explanations.scores[name].iloc[:, :_COMPONENTS]
    scores = scores.iloc[some_rows(len(scores), np.random.default_rng(seed))]
    points = equalised(scores.to_numpy())
    runs = PointSet.from_coordinates(points)
    for k in range(2, min(_COMPONENTS // 2, len(points) // TESTABLE) + 1):
        labels = runs.best_partition(k, seed=seed)
        # Each group against all the others, and against each other one.
        splits = [(labels >= 0, group) for group in range(k if k > 2 else 0)]
        splits += [(np.isin(labels, pair), pair[1]) for pair in combinations(range(k), 2)]
        for rows, group in splits:
            second = labels[rows] == group
            if (score := measure_valley(points[rows], second).score) >= OVERWHELMING:
                sides = pd.Series(second, scores.index[rows])
                if (artefact := explanations.in_layers(sides)) and artefact.source == name:
                    yield score, sides
