"""Learners from users' own modules, stored by skops."""

import inspect
import io
import warnings
from importlib.metadata import version
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from omicsnet import registry
from omicsnet.errors import InputError
from omicsnet.heads.folds import Learned, Problem
from omicsnet.heads.learners import landmarks
from omicsnet.heads.predictors import StoredEstimator
from omicsnet.settings.classifier import OwnLearner
from omicsnet.stats.arrays import Floats

_SETTING = "classifier.own_learners"


def check_learner(name: str, learner: OwnLearner) -> None:
    """Refuse a learner that cannot be made or stored, by a trial on made-up rows."""
    estimator, target = _build(name, learner, 0), np.arange(90) % 3
    inputs = np.random.default_rng(0).normal(target[:, None], size=(len(target), 12))
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(inputs, target)
            estimator.predict_proba(inputs)
    except Exception:
        return  # Its parameters may suit only the real data, where it is checked again.
    _store(name, estimator, inputs)


def learn_own(problem: Problem, name: str, learner: OwnLearner) -> Learned:
    """Train the estimator. The predictor is the one restored from its archive."""

    def train(fit: int) -> Any:
        estimator = _build(name, learner, problem.seed)
        try:
            estimator.fit(*problem.training_set(fit))
            answers = np.asarray(estimator.predict_proba(probes))
        except ValueError as error:
            raise InputError(f"{_SETTING}.{name} failed: {error} Check its parameters.") from error
        if answers.shape != (len(probes), problem.plan.classes) or not np.isfinite(answers).all():
            raise InputError(
                f"{learner.estimator}.predict_proba must return a finite probability for each row "
                f"and each of the {problem.plan.classes} subtypes; its shape was {answers.shape}."
            )
        return estimator

    probes = landmarks(problem)
    stored, classes = _store(name, train(-1), probes)
    notes: tuple[str, ...] = ()
    if classes:
        notes += (
            f"To predict with the learner {name}, register {', '.join(classes)}: name each module "
            "in OMICSNET_PLUGINS, or pass each class to omicsnet.register.",
        )
    if _keeps_rows(stored, problem.training_set()[0]):
        notes += (
            f"The learner {name} keeps rows of the training patients, so the saved model holds "
            "them. Share it only as you would share the data.",
        )
    return Learned(stored, problem.out_of_fold(lambda fit: train(fit).predict_proba), {}, notes)


def _build(name: str, learner: OwnLearner, seed: int) -> Any:
    """Make the estimator, seeding it if it takes a `random_state` that the user left open."""
    kind = registry.from_setting(f"{_SETTING}.{name}.estimator", learner.estimator)
    try:
        seeded = "random_state" in inspect.signature(kind).parameters
        estimator = kind(**({"random_state": seed} if seeded else {}) | learner.parameters)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{_SETTING}.{name} cannot make {learner.estimator!r}: {error}. Give only parameters "
            "that the class takes."
        ) from error
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise InputError(
            f"{_SETTING}.{name}: {learner.estimator} needs the methods fit(inputs, target) and "
            "predict_proba(inputs), as scikit-learn's classifiers have."
        )
    return estimator


def _store(name: str, estimator: Any, probes: Floats) -> tuple[StoredEstimator, list[str]]:
    """Return the estimator as stored, and the classes in it that skops does not trust by itself."""
    import skops.io

    answers = np.asarray(estimator.predict_proba(probes), np.float64)
    try:
        data = skops.io.dumps(estimator, compression=ZIP_DEFLATED)
        classes = skops.io.get_untrusted_types(data=data)
        # The user's own code has just made these, so they are on the user's say.
        for part in classes:
            registry.from_setting("its part", part)
        archive = np.frombuffer(data, np.uint8)
        stored = StoredEstimator(name, archive, version("scikit-learn"), probes, answers)
        if not np.allclose(stored(probes), answers, 0, 1e-12):
            raise ValueError("its probabilities change")
    except Exception as error:
        cause = str(error.__cause__ or error).split(". ")[0]
        raise InputError(
            f"{_SETTING}.{name} cannot be stored exactly without a pickle: {cause}. Let it hold "
            "only arrays, plain values and objects of importable classes, with no functions, and "
            "predict without randomness."
        ) from error
    return stored, classes


def _keeps_rows(stored: StoredEstimator, inputs: Floats) -> bool:
    """Look for support vectors, a table with a row for each input, or any input's very values."""
    with ZipFile(io.BytesIO(stored.archive.tobytes())) as archive:
        if b'"support_vectors_"' in archive.read("schema.json"):
            return True
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in names]
    return any(
        len(table) == len(inputs) or np.isin(inputs.astype(table.dtype), table).all(axis=1).any()
        for table in arrays
        if table.ndim > 1 and table.dtype.kind == "f"
    )
