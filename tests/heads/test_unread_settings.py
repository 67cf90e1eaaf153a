from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification

from omicsnet.heads.folds import Problem, plan_fits
from omicsnet.settings.classifier import (
    ClassifierSettings,
    FfnnSettings,
    ForestSettings,
    LogisticSettings,
    SvmSettings,
)
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.training.classifiers import train_stack
from omicsnet.training.runtime import Runtime

QUICK = ClassifierSettings(forest=ForestSettings(trees=10), ffnn=FfnnSettings(max_epochs=2))
CHANGES = {
    "logistic": LogisticSettings(costs=[0.001]),
    "svm": SvmSettings(costs=[0.5]),
    "forest": ForestSettings(trees=7),
    "ffnn": FfnnSettings(max_epochs=2, dropout=0.5),
    "holdout_share": 0.2,
    "folds": 4,
}


def outcome(settings):
    inputs, target = make_classification(80, 6, random_state=0)
    problem = Problem(plan_fits(target, np.arange(80), settings, 0), inputs[None], 0)
    stacked = train_stack(problem, settings, Runtime(), name="test")
    return np.vstack([*stacked.every_opinion(inputs).values(), stacked.unseen_probabilities])


@pytest.mark.parametrize(
    "values",
    [
        {"learners": ["logistic"]},
        {"learners": ["svm"], "fusions": ["logistic", "ffnn"], "scheme": "holdout"},
        {"learners": ["forest"], "scheme": "holdout"},
    ],
)
def test_a_setting_is_called_unread_exactly_where_it_changes_nothing(values):
    settings = replace(QUICK, **values)
    before = outcome(settings)

    idle = {
        k
        for k, v in CHANGES.items()
        if np.array_equal(outcome(replace(settings, **{k: v})), before)
    }

    assert idle == set(settings.unread())


def test_unread_settings_name_what_would_read_them():
    assert ClassifierSettings().unread()["forest"] == "classifier.learners with forest"
    assert {"source", "selection"} <= set(ClassifierSettings(inputs=["bottleneck"]).unread())
    assert "refit_patients" in ClassifierSettings(inputs=["mrna"], source="features").unread()
    assert "scheme" in ClassifierSettings(learners=["svm"], scheme="no_holdout").unread()
    assert PrepareSettings().unread() == {"neighbours": "prepare.imputation=knn"}
    assert not PrepareSettings(imputation="knn").unread()
