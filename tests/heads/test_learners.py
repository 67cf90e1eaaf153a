from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from omicsnet.heads.folds import Problem, plan_fits
from omicsnet.heads.learners import landmarks, learn_forest, learn_logistic, learn_svm
from omicsnet.heads.network import BatchedClassifiers
from omicsnet.heads.stacking import fit_weights, weight_grid
from omicsnet.settings.classifier import (
    ClassifierSettings,
    FfnnSettings,
    ForestSettings,
    LogisticSettings,
    SvmSettings,
)
from omicsnet.training.classifiers import train_stack
from omicsnet.training.runtime import Runtime

QUICK = ClassifierSettings(forest=ForestSettings(trees=30), ffnn=FfnnSettings(max_epochs=15))


def make(classes, settings=QUICK):
    """Return a problem of 150 rows, and 200 new rows with their classes."""
    x, y = make_classification(
        350, 8, n_informative=5, n_classes=classes, n_clusters_per_class=1, random_state=1
    )
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    plan = plan_fits(y[:150], np.arange(150), settings, seed=0)
    return Problem(plan, x[None, :150], seed=0), x[150:], y[150:]


@pytest.mark.parametrize("classes", [2, 4])
def test_the_stored_svm_gives_scikit_learns_decisions(classes):
    problem, new, _ = make(classes)
    machine = learn_svm(problem, SvmSettings(costs=[3], gammas=[0.8])).predictor
    points, (inputs, target) = landmarks(problem), problem.training_set()
    features = Nystroem(gamma=0.1, n_components=len(points)).fit(points).transform
    reference = SVC(C=3, kernel="linear", decision_function_shape="ovo").fit(
        features(inputs), target
    )

    expected = reference.decision_function(features(new))
    expected = -expected[:, None] if classes == 2 else expected
    np.testing.assert_allclose(machine.decisions(new), expected, atol=5e-3)  # libsvm's tolerance
    exact = SVC(C=3, gamma=0.1).fit(inputs, target)
    assert np.mean(machine(new).argmax(axis=1) == exact.predict(new)) > 0.9


@pytest.mark.parametrize("count", [3, 12, 200])
def test_a_landmark_is_the_mean_of_different_patients_however_many_rows_each_has(count):
    patients = np.arange(count).repeat(np.arange(count) % 7 + 1)
    plan = plan_fits(patients % 2, patients, QUICK, seed=0)
    # A row says whose it is, so a landmark gives each patient's share in it.
    shares = landmarks(Problem(plan, np.eye(count)[patients][None], seed=0))

    assert shares.max() <= 1 / min(count, 5)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_stored_forest_and_logistic_give_scikit_learns_probabilities(classes):
    problem, new, _ = make(classes)
    forest = learn_forest(problem, ForestSettings(trees=25, leaf_sizes=[3])).predictor
    logistic = learn_logistic(problem, LogisticSettings(costs=[1])).predictor

    for ours, reference in [
        (forest, RandomForestClassifier(25, min_samples_leaf=3, random_state=0)),
        (logistic, LogisticRegression(C=1)),
    ]:
        expected = reference.fit(*problem.training_set()).predict_proba(new)
        np.testing.assert_allclose(ours(new), expected, atol=1e-12)


def test_each_batched_network_trains_as_it_would_alone_at_its_own_rate():
    rates, inputs = [1e-2, 1e-4], torch.randn(20, 6, generator=torch.Generator().manual_seed(0))
    batch = BatchedClassifiers([6, 5, 3], rates, fits=1, dropout=0.0, seed=0)
    start = batch.member(0, 0).steps
    optimiser = torch.optim.Adam(batch.parameters(), lr=1.0, eps=1e-13)
    for _ in range(10):
        optimiser.zero_grad()
        (batch(inputs.T[None])[0] - 1).square().mean(dim=(2, 3)).sum().backward()
        optimiser.step()

    for index, rate in enumerate(rates):
        alone = torch.nn.Sequential(torch.nn.Linear(6, 5), torch.nn.ReLU(), torch.nn.Linear(5, 3))
        for layer, step in zip(alone[::2], start, strict=True):
            layer.weight.data, layer.bias.data = map(torch.tensor, (step.weight.T, step.bias))
        plain = torch.optim.Adam(alone.parameters(), lr=rate)
        for _ in range(10):
            plain.zero_grad()
            (alone(inputs) - 1).square().mean().backward()
            plain.step()
        ours = batch.member(index, 0)(inputs.numpy())
        np.testing.assert_allclose(ours, alone(inputs).detach(), atol=2e-5)


def test_the_weight_grid_is_every_split_of_one_into_twentieths():
    expected = {(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)}
    assert {tuple(row) for row in np.rint(weight_grid(3) * 20).astype(int)} == expected
    assert weight_grid(1).tolist() == [[1.0]]


def test_linear_fusion_recovers_the_weights_of_a_mixture():
    generator = np.random.default_rng(0)
    opinions = list(generator.dirichlet([0.3] * 3, size=(3, 20_000)))
    mixture = 0.7 * opinions[0] + 0.3 * opinions[2]
    target = generator.multinomial(1, mixture).argmax(axis=1)

    assert fit_weights(opinions, target).weights.tolist() == [0.7, 0.0, 0.3]


@pytest.mark.parametrize("scheme", ["out_of_fold", "no_holdout", "holdout"])
def test_every_learner_and_fusion_learns_under_each_scheme(scheme):
    settings = replace(
        QUICK,
        learners=["svm", "forest", "ffnn"],
        fusions=["linear", "logistic", "ffnn"],
        scheme=scheme,
    )
    problem, new, truth = make(3, settings)

    opinions = train_stack(problem, settings, Runtime(), name="test").every_opinion(new)

    assert len(opinions) == 6
    for name, probabilities in opinions.items():
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert np.mean(probabilities.argmax(axis=1) == truth) > 0.7, name


def test_out_of_fold_probabilities_know_nothing_of_random_labels_even_with_copies_of_patients():
    generator = np.random.default_rng(0)
    patients = np.arange(150).repeat(2)
    x, y = generator.normal(size=(150, 30))[patients], generator.integers(2, size=150)[patients]
    settings = replace(QUICK, learners=["svm", "forest", "ffnn", "logistic"])
    problem = Problem(plan_fits(y, patients, settings, seed=0), x[None], seed=0)

    stacked = train_stack(problem, settings, Runtime(), name="test")

    assert np.mean(stacked.learners["forest"].predictor(x).argmax(axis=1) == y) == 1
    assert np.mean(stacked.unseen_probabilities.argmax(axis=1) == y) < 0.64


def test_the_holdout_scheme_keeps_two_fifths_from_the_learners():
    plan = make(3, replace(QUICK, scheme="holdout"))[0].plan

    assert plan.fusing.mean() == pytest.approx(0.4, abs=0.02)
    assert not (plan.training & plan.fusing).any()
    assert (plan.training[-1] | plan.fusing).all()
