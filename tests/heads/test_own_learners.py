import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification

from omicsnet import registry
from omicsnet.errors import InputError
from omicsnet.heads.folds import Problem, plan_fits
from omicsnet.heads.own import check_learner, learn_own
from omicsnet.heads.predictors import Stack, WeightedMean
from omicsnet.model import storage
from omicsnet.settings.classifier import ClassifierSettings, OwnLearner

SOURCE = """
import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

class Piped:
    def fit(self, inputs, target):
        self.model = make_pipeline(PCA(4), self.last()).fit(inputs, target)
    def last(self):
        return LogisticRegression()
    def predict_proba(self, inputs):
        return self.model.predict_proba(inputs)

class PipedNeighbours(Piped):
    def last(self):
        return KNeighborsClassifier(algorithm="brute")

class KeepsAFew(Piped):
    def fit(self, inputs, target):
        super().fit(inputs, target)
        self.examples = inputs[:3].T.astype(np.float32)

class HoldsAFunction(Piped):
    def __init__(self):
        self.link = lambda x: x

class Forgets(Piped):
    power = 1
    def __init__(self):
        self.power = 2
    def __getstate__(self):
        return {"model": self.model}
    def predict_proba(self, inputs):
        return super().predict_proba(inputs) ** self.power
"""
INPUTS, TARGET = make_classification(200, 8, n_informative=5, n_classes=3, random_state=1)
PLAN = plan_fits(TARGET[:120], np.arange(120), ClassifierSettings(), seed=0)
PROBLEM, NEW = Problem(PLAN, INPUTS[None, :120], seed=0), INPUTS[120:]


@pytest.fixture(autouse=True)
def users_module(tmp_path, monkeypatch):
    (tmp_path / "learners_of_mine.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_REGISTERED", {})
    monkeypatch.delenv("OMICSNET_PLUGINS", raising=False)
    yield
    sys.modules.pop("learners_of_mine", None)


def reopened(predictor, folder):
    storage.save(Stack({"mine": predictor}, WeightedMean(np.ones(1))), folder / "model")
    return storage.load(Stack, folder / "model")


@pytest.mark.parametrize(
    ("path", "parameters", "keeps_rows"),
    [
        ("sklearn.linear_model.LogisticRegression", {"C": 0.5}, False),
        ("sklearn.ensemble.ExtraTreesClassifier", {"n_estimators": 5, "random_state": 1}, False),
        ("sklearn.ensemble.HistGradientBoostingClassifier", {"max_iter": 5}, False),
        ("sklearn.neighbors.KNeighborsClassifier", {}, True),
        ("sklearn.calibration.CalibratedClassifierCV", {}, False),
        ("learners_of_mine.Piped", {}, False),
        ("learners_of_mine.PipedNeighbours", {}, True),
        ("learners_of_mine.KeepsAFew", {}, True),
    ],
)
def test_a_learner_is_stored_exactly_and_said_to_keep_rows(path, parameters, keeps_rows, tmp_path):
    module, name = path.rsplit(".", 1)
    reference = getattr(importlib.import_module(module), name)(**parameters)
    reference.fit(*PROBLEM.training_set())

    check_learner("mine", OwnLearner(path, parameters))
    learned = learn_own(PROBLEM, "mine", OwnLearner(path, parameters))

    stack = reopened(learned.predictor, tmp_path)
    np.testing.assert_allclose(stack(NEW), reference.predict_proba(NEW), rtol=0, atol=1e-12)
    assert any("keeps rows" in note for note in learned.notes) == keeps_rows


def test_a_model_opens_without_its_class_and_imports_it_only_as_a_plugin(tmp_path, monkeypatch):
    learned = learn_own(PROBLEM, "mine", OwnLearner("learners_of_mine.Piped"))
    registry._REGISTERED.clear()
    del sys.modules["learners_of_mine"]

    stack = reopened(learned.predictor, tmp_path)
    with pytest.raises(InputError, match=r"learners_of_mine\.Piped, which is not registered"):
        stack(NEW)

    assert "learners_of_mine" not in sys.modules
    assert "register learners_of_mine.Piped" in learned.notes[0]
    monkeypatch.setenv("OMICSNET_PLUGINS", "learners_of_mine")
    np.testing.assert_array_equal(stack(NEW), learned.predictor(NEW))


def test_trees_are_loaded_only_on_the_users_say(monkeypatch):
    tree = learn_own(PROBLEM, "mine", OwnLearner("sklearn.tree.DecisionTreeClassifier")).predictor
    registry._REGISTERED.clear()

    with pytest.raises(InputError, match=r"sklearn\.tree\._tree\.Tree"):
        replace(tree)(NEW)
    monkeypatch.setenv("OMICSNET_PLUGINS", "sklearn.tree._tree")
    np.testing.assert_array_equal(replace(tree)(NEW), tree(NEW))


def test_changed_code_or_a_damaged_archive_is_refused(monkeypatch):
    stored = learn_own(PROBLEM, "mine", OwnLearner("learners_of_mine.Piped")).predictor
    kind = sys.modules["learners_of_mine"].Piped
    monkeypatch.setattr(kind, "predict_proba", lambda self, x: self.model.predict_proba(2 * x))

    with pytest.raises(InputError, match=r"not those that it gave.*scikit-learn 1\.2\.3"):
        replace(stored, scikit_learn="1.2.3")(NEW)
    with pytest.raises(InputError, match="cannot be restored"):
        replace(stored, archive=stored.archive[:99])(NEW)


@pytest.mark.filterwarnings("error")
def test_another_scikit_learn_that_gives_the_same_probabilities_is_accepted(monkeypatch):
    stored = learn_own(PROBLEM, "mine", OwnLearner("sklearn.naive_bayes.GaussianNB")).predictor
    monkeypatch.setattr("sklearn.base.__version__", "99.0")

    np.testing.assert_array_equal(replace(stored)(NEW), stored(NEW))


@pytest.mark.parametrize(
    ("name", "cause"), [("HoldsAFunction", "lambda"), ("Forgets", "not those")]
)
def test_a_learner_that_cannot_be_stored_exactly_is_refused_before_training(name, cause):
    with pytest.raises(InputError, match=f"own_learners.mine cannot be stored exactly.*{cause}"):
        check_learner("mine", OwnLearner(f"learners_of_mine.{name}"))
