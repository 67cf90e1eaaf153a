import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from omicsnet.heads.folds import held_out_sets, plan_fits
from omicsnet.heads.metrics import score_splits, wilson_interval
from omicsnet.heads.selection import rank_by_moderated_t, rank_by_tukey
from omicsnet.heads.stacking import fit_calibration
from omicsnet.settings.classifier import ClassifierSettings, SelectionSettings


def test_scores_equal_scikit_learns_ties_included():
    generator = np.random.default_rng(0)
    probabilities = generator.multinomial(10, [0.5, 0.3, 0.2], size=90) / 10
    target = generator.multinomial(1, probabilities).argmax(axis=1)
    calls, top = probabilities.argmax(axis=1), probabilities.max(axis=1)

    row = score_splits([(probabilities, target, np.arange(90))], seed=0)

    gaps = [abs(((calls == target) - top)[top == value].sum()) for value in np.unique(top)]
    assert top.max() < 1  # so each value has a bin of its own
    expected = {
        "accuracy": metrics.accuracy_score(target, calls),
        "balanced_accuracy": metrics.balanced_accuracy_score(target, calls),
        "macro_f1": metrics.f1_score(target, calls, average="macro"),
        "auc": metrics.roc_auc_score(target, probabilities, multi_class="ovr"),
        "calibration_error": sum(gaps) / 90,
    }
    for name, value in expected.items():
        assert row[name] == pytest.approx(value)
        assert row[f"{name}_low"] <= value <= row[f"{name}_high"]


@pytest.mark.parametrize(("hits", "count"), [(8, 8), (0, 5), (41, 57)])
def test_wilsons_interval_equals_scipys(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson_interval(hits / count, count) == pytest.approx(tuple(expected), abs=1e-6)


def test_eight_flawless_calls_do_not_claim_certainty():
    target = np.arange(8) % 2
    row = score_splits([(np.eye(2)[target], target, np.arange(8))], seed=0)
    assert row["accuracy"] == row["auc"] == 1
    assert max(row["accuracy_low"], row["macro_f1_low"], row["auc_low"]) < 0.7


def test_calibration_undoes_an_overconfidence_that_only_one_layer_has():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(6000, 3)) * 1.5
    target = generator.multinomial(1, special.softmax(scores, axis=1)).argmax(axis=1)
    present = np.array([[True, False], [False, True], [True, True]])[np.arange(6000) % 3]
    stated = special.softmax(scores * np.where(present[:, :1], 1, 2.0), axis=1)

    calibrated = fit_calibration(stated, target, present)(stated, present)

    assert np.abs(calibrated - special.softmax(scores, axis=1)).mean() < 0.015


def test_five_test_sets_of_a_fifth_cover_each_patient_once_and_spare_tiny_classes():
    target = np.repeat([0, 1, 2, 3], [50, 25, 2, 1])

    sets = held_out_sets(target, 0.2, 5, np.random.default_rng(0))

    assert sets.sum(axis=0).tolist() == [1] * 75 + [0] * 3
    assert [np.bincount(target[test]).tolist() for test in sets] == [[10, 5]] * 5


def test_every_fold_trains_on_every_class():
    target = np.repeat([0, 1, 2], [20, 2, 1])

    plan = plan_fits(target, np.arange(23), ClassifierSettings(folds=5), seed=0)
    training, held = plan.training[:-1], plan.held

    assert (held.sum(axis=0) == 1).all()
    assert not (training & held)[:, :22].any()
    assert all(set(target[rows]) == {0, 1, 2} for rows in training)


def test_a_subtype_with_weak_markers_is_not_crowded_out_by_one_with_many_strong_ones():
    generator = np.random.default_rng(0)
    target = np.arange(120) % 3
    values = generator.normal(size=(120, 500))
    values[target == 0, :100] += 5
    values[target == 2, 100:104] += 1.5
    values[generator.random(values.shape) < 0.02] = np.nan
    values[:, -1] = 7

    order, passing = rank_by_tukey(values, target, SelectionSettings(max_features=12))

    assert passing == 12
    assert set(range(100, 104)) <= set(order) < set(range(104))


def test_methylation_markers_must_vary_enough_and_differ_between_subtypes():
    generator = np.random.default_rng(0)
    target = np.arange(80) % 2
    betas = generator.uniform(0.05, 0.95, size=300) + generator.normal(0, 0.01, size=(80, 300))
    betas[:, :5] = np.where(target[:, None], 0.8, 0.2) + generator.normal(0, 0.03, size=(80, 5))
    betas[:, 5:10] = np.where(target[:, None], 0.55, 0.45)

    order, passing = rank_by_moderated_t(betas, target, SelectionSettings())

    assert set(order[:passing]) == set(range(5))
