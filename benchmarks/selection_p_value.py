"""The level and the power of takahashi2020's headline p-value.

usage: python benchmarks/selection_p_value.py level COHORT [SHUFFLES]
       python benchmarks/selection_p_value.py power [COHORTS]

`level` trains once, then shuffles survival and repeats the screen, the clustering and the test.
`power` plants two subtypes with a hazard ratio of 2.5 in 400 patients, and runs the whole method.
"""

import sys
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from omicsnet.cluster.subtypes import find_subtypes
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.evaluate.prognosis import compare_survival
from omicsnet.evaluate.reselection import partitioner, reselection_test
from omicsnet.progress import Stopwatch
from omicsnet.runs.configure import train_settings
from omicsnet.stats.categories import encode
from omicsnet.training.discover import discover, embed
from omicsnet.training.screen import screen_embedding

SETTINGS = train_settings(method="takahashi2020")
# Fewer permutations than a run takes. The test is exact for any number, only coarser and weaker;
# 20 are the fewest that can give p < 0.05.
FOR_LEVEL = replace(SETTINGS.screen, permutations=20, stop_after_exceeding=1)
FOR_POWER = replace(SETTINGS.screen, permutations=99, stop_after_exceeding=5)


def p_values(embedding, labels, screen, seed):
    """Return the valid p-value and the paper's."""
    if labels.nunique() == 1:
        return 1.0, 1.0
    cohort = embedding.cohort
    valid = reselection_test(
        embedding.unscreened,
        embedding.screen["layer"],
        encode(labels)[0],
        {"os": cohort.endpoints["os"]},
        partitioner(embedding, SETTINGS, References()),
        screen,
        seed,
    )
    plain = replace(SETTINGS.prognosis, min_expected_events=0)
    return valid.loc["os", "p"], compare_survival(cohort, labels, "os", plain).p


def level(source, shuffles=1000):
    unscreened = replace(SETTINGS, screen=replace(SETTINGS.screen, enabled=False))
    whole = embed(read_cohort(source), unscreened)
    patients, rng = whole.coordinates.index, np.random.default_rng(2**32)
    for seed in range(int(shuffles)):
        clinical = whole.cohort.clinical.loc[rng.permutation(patients)].set_axis(patients)
        shuffled = replace(whole, cohort=replace(whole.cohort, clinical=clinical))
        embedding = screen_embedding(shuffled, SETTINGS.screen)
        if embedding.failure:
            yield 1.0, 1.0
            continue
        clustering = find_subtypes(
            embedding.coordinates,
            SETTINGS.k,
            SETTINGS.cluster,
            seed=SETTINGS.seed,
            evidence=None,
            stopwatch=Stopwatch(),
        )
        yield p_values(embedding, clustering.labels, FOR_LEVEL, seed)


def power(cohorts=20):
    for seed in range(int(cohorts)):
        cohort = simulate_cohort(
            patients=400, subtypes=2, hazard_ratio=2.5, missing_layers=0, seed=seed
        )
        found = discover(cohort, SETTINGS)
        yield p_values(found.embedding, found.clustering.labels, FOR_POWER, seed)


if __name__ == "__main__":
    with threadpool_limits(1):
        results = np.array(list({"level": level, "power": power}[sys.argv[1]](*sys.argv[2:])))
    valid, plain = (results < 0.05).sum(axis=0)
    print(f"p < 0.05 in {valid} of {len(results)}; the paper's plain log-rank: {plain}")
