"""Takahashi's control: the screen and the clustering on one layer's raw features."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.evaluate.held_out import uncommon_patients
from omicsnet.evaluate.outcomes import Control
from omicsnet.evaluate.prognosis import compare_survival
from omicsnet.evaluate.reselection import Partition, reselection_test, shuffle_threads
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.categories import stratified_folds
from omicsnet.training.prepared import prepare
from omicsnet.training.runtime import Runtime
from omicsnet.training.screen import screen_table

_FOLDS = 5


def raw_feature_control(
    cohort: Cohort,
    layer: str,
    labels: pd.Series,
    partition: Partition,
    settings: TrainSettings,
    references: References,
) -> Control:
    """Find subtypes in the patients of `labels` with no autoencoder, and assign the others."""
    screen = replace(settings.screen, permutations=settings.screen.control_permutations)
    outcome = {screen.endpoint: cohort.endpoints[screen.endpoint]}
    fitted = prepare(cohort.select([layer]), labels.index, settings.prepare, references, Runtime())
    prepared = fitted.transforms[layer].apply(cohort.layers[layer].analysed)
    common = prepared.loc[labels.index]
    scaled = (prepared - common.mean()) / common.std(ddof=0).replace(0, 1)
    common, layers = scaled.loc[labels.index], pd.Series(layer, scaled.columns)
    table = screen_table(common, layers, outcome[screen.endpoint], screen).rename_axis("feature")
    passed = table.loc[table["selected"], ["hazard_ratio", "p"]]
    x = common[passed.index].to_numpy()
    groups = partition(x) if len(passed) else np.zeros(len(x), dtype=np.int64)
    sizes = pd.Series(groups).value_counts()
    if len(sizes) == 1:
        return Control(layer, passed.sort_values("p"), k=1)

    # Named apart from the run's own subtypes, which they are not.
    names = pd.Series([f"R{i + 1}" for i in range(len(sizes))], sizes.index)
    found = names[groups].set_axis(labels.index)
    others = scaled.index.intersection(uncommon_patients(cohort, labels.index, settings))
    assigned = None
    if len(others):
        model = LogisticRegression(max_iter=1000).fit(x, found)
        calls = pd.Series(model.predict(scaled.loc[others, passed.index].to_numpy()), others)
        assigned = compare_survival(cohort, calls, screen.endpoint, settings.prognosis)
    discovery = compare_survival(cohort, found, screen.endpoint, settings.prognosis)
    valid = reselection_test(
        common, layers, groups, outcome, partition, screen, settings.seed, shuffle_threads(settings)
    )
    p = float(valid["p"].iloc[0])
    return Control(
        layer,
        passed.sort_values("p"),
        k=len(sizes),
        p=p,
        optimistic_p=discovery.p,
        agreement=float(adjusted_rand_score(labels, found)),
        auc=_held_out_auc(x, groups, settings.seed),
        discovery=replace(discovery, p=p, test="selection", optimistic_p=discovery.p),
        assigned=assigned,
    )


def _held_out_auc(x: Floats, groups: Ints, seed: int) -> float | None:
    """Average each cluster against the rest, over five 80/20 splits."""
    testable = np.flatnonzero(np.bincount(groups) >= _FOLDS)
    if len(testable) < 2:
        return None
    fold, aucs = stratified_folds(groups, _FOLDS, seed), []
    for test in (fold == number for number in range(_FOLDS)):
        model = LogisticRegression(max_iter=1000).fit(x[~test], groups[~test])
        chances = pd.DataFrame(model.predict_proba(x[test]), columns=model.classes_)
        aucs += [roc_auc_score(groups[test] == group, chances[group]) for group in testable]
    return float(np.mean(aucs))
