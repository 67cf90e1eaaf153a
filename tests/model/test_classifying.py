from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from omicsnet.errors import InputError
from omicsnet.heads.folds import held_out_sets
from omicsnet.heads.metrics import METRICS, score_splits
from omicsnet.runs.fit import classify, fit_subtypes
from omicsnet.settings.predict import PredictSettings
from omicsnet.stats.categories import encode


def relabelled(fit, labels):
    clustering = fit.discovery.clustering
    labels = pd.Series(labels, clustering.labels.index)
    return replace(fit.discovery, clustering=replace(clustering, labels=labels, k=labels.nunique()))


def test_everyone_has_a_subtype_and_those_not_clustered_are_marked(fit, training):
    clustered = fit.discovery.clustering.labels

    assert fit.labels.index.equals(training.patients)
    assert fit.labels[clustered.index].tolist() == clustered.tolist()
    assert set(fit.calls.index[fit.calls["source"] == "clustered"]) == set(clustered.index)
    assert set(fit.calls.drop(clustered.index)["source"]) <= {"predicted"}
    assert (fit.model.predict(training)["subtype"] == fit.labels).mean() > 0.9


def test_the_table_has_each_layer_and_says_what_is_held_out(fit_of):
    final = fit_of("khadirnaikar2023").assays.final
    together = "mrna+methylation+rppa+mutation"

    assert list(final.index) == ["mrna", "methylation", "rppa", "mutation", together, "bottleneck"]
    assert final["held_out"].tolist() == [True] * 5 + [False]
    assert fit_of("shared").assays.final["held_out"].all()
    assert fit_of("shared").assays.final.loc[together, "accuracy"] > 0.9
    for name, counts in fit_of("khadirnaikar2023").assays.confusion.items():
        share = np.trace(counts) / counts.to_numpy().sum()
        assert share == pytest.approx(final.loc[name, "accuracy"])


@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023", "takahashi2020"])
def test_with_shuffled_labels_the_reported_accuracy_is_at_chance(fit_of, settings_of, method):
    fit = fit_of(method)
    labels = np.array(["C1", "C2"])[np.arange(len(fit.discovery.clustering.labels)) % 2]
    discovery = relabelled(fit, np.random.default_rng(0).permutation(labels))
    # Two halves, so that every patient is tested once.
    more = {"test_share": 0.5, "test_splits": 2, "inputs": ["mrna+methylation+rppa", "bottleneck"]}

    scores = classify(discovery, settings_of(method, classifier=more)).assays.scores

    assert scores["patients"].min() > 130
    assert scores["accuracy"].between(0.36, 0.62).all()


@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023"])
def test_the_test_patients_choose_nothing(fit_of, settings_of, training, new, method):
    discovery = fit_of(method).discovery
    labels = discovery.clustering.labels.sort_index()
    tested = held_out_sets(encode(labels)[0], 0.1, 1, np.random.default_rng([0, 1]))[0]
    settings = settings_of(method, classifier={"inputs": ["rppa"]})
    # Absent values would be filled from the layer's profile, which describes every patient.
    values = {"rppa": new.layers["rppa"].analysed.fillna(0)}

    def after_spoiling(patients):
        layer = training.layers["rppa"]
        spoilt = layer.values.mul(np.where(layer.patients.isin(patients), -3, 1), axis=0)
        cohort = replace(training, layers=training.layers | {"rppa": replace(layer, values=spoilt)})
        other = replace(discovery, embedding=replace(discovery.embedding, cohort=cohort))
        return classify(other, settings).model.probabilities(values)

    untouched = after_spoiling([])
    assert np.allclose(after_spoiling(labels.index[tested]), untouched, atol=1e-6)
    assert not np.allclose(after_spoiling(labels.index[~tested][:20]), untouched, atol=1e-6)


@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023", "takahashi2020"])
def test_the_reported_scores_are_those_of_predict_where_cells_are_missing(
    fit_of, settings_of, training, method
):
    discovery, layer = fit_of(method).discovery, training.layers["mrna"]
    labels = discovery.clustering.labels.sort_index()
    tested = labels[held_out_sets(encode(labels)[0], 0.3, 1, np.random.default_rng([0, 1]))[0]]
    gaps = np.random.default_rng(0).random(layer.values.shape) < 0.3
    values = layer.values.mask(gaps & layer.patients.isin(tested.index)[:, None])
    cohort = replace(training, layers=training.layers | {"mrna": replace(layer, values=values)})
    discovery = replace(discovery, embedding=replace(discovery.embedding, cohort=cohort))
    more = {"inputs": ["mrna"], "test_share": 0.3, "test_splits": 1}
    more |= {"refit_patients": 0} if method == "shared" else {}

    fit = classify(discovery, settings_of(method, classifier=more))

    has = cohort.presence.loc[tested.index]
    tested = tested[has["mrna"] & (has.sum(axis=1) > 1)]
    calls = fit.model.predict({"mrna": values.loc[tested.index]}, PredictSettings(withhold=False))
    probabilities = calls.loc[tested.index].filter(regex="^p_").to_numpy()
    expected = score_splits([(probabilities, encode(tested)[0], np.arange(len(tested)))], 0)
    for name in ("patients", *METRICS):
        assert fit.assays.final.loc["mrna", name] == pytest.approx(expected[name], abs=1e-6), name


def test_the_bottleneck_alone_says_why_it_cannot_call_from_one_layer(fit_of, settings_of, new):
    settings = settings_of("khadirnaikar2023", classifier={"inputs": ["bottleneck"]})

    fit = classify(fit_of("khadirnaikar2023").discovery, settings)

    assert list(fit.assays.final.index) == ["bottleneck"]
    assert fit.model.predict(new)["subtype"].notna().mean() > 0.9
    calls = fit.model.predict(new, PredictSettings(layers=["mrna"]))
    assert calls["subtype"].isna().all()
    assert calls["reason"].str.contains("more classifier.inputs").all()


@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023"])
@pytest.mark.parametrize("scheme", ["out_of_fold", "holdout"])
def test_a_subtype_of_one_patient_is_learned_with_the_rest(fit_of, settings_of, method, scheme):
    fit = fit_of(method)
    labels = fit.discovery.clustering.labels.to_numpy().copy()
    labels[0], labels[1:3] = "C10", "C9"
    more = {"inputs": ["rppa"], "scheme": scheme, "fusions": ["logistic", "linear"]}

    calls = classify(relabelled(fit, labels), settings_of(method, classifier=more)).calls

    assert list(calls.filter(regex="^p_")) == ["p_C1", "p_C2", "p_C3", "p_C9", "p_C10"]
    np.testing.assert_allclose(calls.filter(regex="^p_").dropna().sum(axis=1), 1)


def test_one_subtype_or_an_early_stop_trains_no_classifier(fit_of, settings_of, training):
    fit, settings = fit_of("khadirnaikar2023"), settings_of("khadirnaikar2023")

    single = classify(relabelled(fit, "C1"), settings)
    stopped = classify(fit.discovery, replace(settings, stop_after="cluster"))

    assert single.model is stopped.model is None
    assert single.labels.to_dict() == dict.fromkeys(training.patients, "C1")
    assert stopped.calls.index.equals(training.patients)
    assert stopped.labels.to_dict() == fit.discovery.clustering.labels.to_dict()


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        ({"inputs": ["mrna+protein"]}, "any of mrna, methylation"),
        ({"own_learners": {"mine": {"estimator": "nowhere.Thing"}}}, "cannot be imported"),
        ({"own_learners": {"mine": {"estimator": "collections.Counter"}}}, "predict_proba"),
    ],
)
def test_classifier_settings_that_cannot_work_are_refused(
    training, settings_of, classifier, message
):
    with pytest.raises(InputError, match=message):
        fit_subtypes(training, settings_of("shared", classifier=classifier))
