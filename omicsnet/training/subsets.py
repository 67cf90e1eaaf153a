"""One classifier for any subset of layers, on a joint embedding.

The codes of the patients that an embedding was fitted to agree across layers better than a new
patient's will. So the test patients, and those who calibrate, are placed by refits without them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import linalg

from omicsnet.errors import InputError
from omicsnet.heads.stacking import fit_calibration
from omicsnet.model.embedder import Embedder, Inputs, LayerValues
from omicsnet.model.routes import Route, with_presence
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.stats.categories import stratified_folds
from omicsnet.training.discover import embed
from omicsnet.training.inputs import Input
from omicsnet.training.routes import Task, Tested, Trained, fit_scaling

# A refit leaves out at most one in this many training patients.
_REFIT_FOLDS = 4
_MAX_COPIES = 8


@dataclass(frozen=True)
class _Placer:
    """Puts patients into the run's space through any of their layers."""

    embedder: Embedder
    inputs: Inputs
    rotation: Floats | None = None

    def __call__(self, patients: pd.Index, present: Bools) -> Floats:
        placed = self.embedder.place(self.inputs, patients, present).to_numpy()
        return np.asarray(placed if self.rotation is None else placed @ self.rotation)


def random_subsets(has: Bools, generator: np.random.Generator) -> Bools:
    """Keep one of each row's layers or, as often, any number short of all."""
    sizes = has.sum(axis=1)
    keep = np.where(generator.random(len(has)) < 0.5, 1, generator.integers(1, sizes.clip(2)))
    places = np.argsort(np.argsort(generator.random(has.shape) + ~has, axis=1), axis=1)
    return np.asarray(places < keep[:, None])


def train_any_subset(
    task: Task,
    patients: pd.Index,
    tests: Mapping[Input, pd.Index],
    left_out: pd.Index,
    values: LayerValues,
) -> tuple[Trained, list[Tested]]:
    """Train on `patients`, and score each input on its test patients, who are all `left_out`."""
    embedder, settings = task.embedding.embedder, task.settings.classifier
    layers = tuple(embedder.transforms)
    own = _Placer(embedder, embedder.read(task.embedding.cohort.analysed))
    patients = task.sampled(patients, settings.max_rows // 2)
    refits = [
        (group, placer)
        for group in _calibration_groups(task, patients)
        if (placer := _refit(task, own, group.union(left_out)))
    ]
    fresh = pd.Index([patient for group, _ in refits for patient in group])
    rows, present = _copies(task, layers, patients, fresh)
    unscaled = own(rows, present)
    for group, placer in refits:
        theirs = rows.isin(group)
        unscaled[theirs] = placer(rows[theirs], present[theirs])

    plan, known = task.plan(rows)
    scaling = fit_scaling(unscaled[plan.training[-1]], jointly=True)
    name = "any layers"
    stacked = task.stack(plan, with_presence(scaling(unscaled), present)[None], name)
    calibrating = stacked.unseen & (rows.isin(fresh) | fresh.empty)
    calibration = fit_calibration(
        stacked.unseen_probabilities[calibrating[stacked.unseen]],
        plan.target[calibrating],
        present[calibrating],
    )
    route = Route(layers, {}, scaling, stacked.stack, calibration, known, True, True)
    trained = Trained(name, route, stacked, pd.DataFrame())
    placer = refits[0][1] if refits else own
    placer = replace(placer, inputs=placer.embedder.read(values))
    tested = []
    for wanted, test in tests.items():
        shown = route.presence(wanted.layers, len(test))
        opinions = trained.opinions(placer(test, shown), shown)
        tested.append(Tested(wanted, test, opinions, held_out=bool(refits)))
    return trained, tested


def _calibration_groups(task: Task, patients: pd.Index) -> list[pd.Index]:
    wanted = task.settings.classifier.refit_patients
    if wanted == 0:
        return []
    folds = max(_REFIT_FOLDS, len(patients) // wanted)
    fold = stratified_folds(task.codes[patients].to_numpy(), folds, task.settings.seed)
    needed = int(np.clip(round(wanted * folds / len(patients)), 1, folds))
    return [patients[fold == number] for number in range(needed)]


def _refit(task: Task, own: _Placer, others: pd.Index) -> _Placer | None:
    """Embed afresh without `others`, and turn that onto the run's axes. None if too few remain."""
    cohort, settings = task.embedding.cohort, task.settings
    try:
        refit = embed(
            cohort.subset(cohort.patients.difference(others)),
            replace(settings, autoencoder=settings.autoencoder.for_refit()),
            references=task.references,
            runtime=task.runtime.for_refit(settings.seed),
        )
    except InputError:
        return None
    embedder = refit.embedder
    if refit.failure or list(embedder.transforms) != list(own.embedder.transforms):
        return None
    theirs, ours = refit.coordinates.align(task.embedding.coordinates, join="inner", axis=0)
    left, _, right = linalg.svd(theirs.to_numpy().T @ ours.to_numpy(), full_matrices=False)
    return _Placer(embedder, embedder.read(cohort.subset(others).analysed), left @ right)


def _copies(
    task: Task, layers: Sequence[str], patients: pd.Index, fresh: pd.Index
) -> tuple[pd.Index, Bools]:
    """Give each patient a row with all their layers, and rows with random subsets of them."""
    has = task.embedding.cohort.presence.loc[patients, list(layers)].to_numpy()
    generator = np.random.default_rng(task.settings.seed)
    is_fresh = patients.isin(fresh)
    spare = task.settings.classifier.max_rows - _MAX_COPIES * is_fresh.sum() // 2
    usual = np.clip(spare // max(np.count_nonzero(~is_fresh), 1), 2, _MAX_COPIES)
    everyone = np.arange(len(patients))
    again = everyone.repeat(np.where(is_fresh, _MAX_COPIES, usual) - 1)
    table = np.column_stack(
        [np.append(everyone, again), np.vstack([has, random_subsets(has[again], generator)])]
    )
    table = np.unique(table, axis=0)
    return patients[table[:, 0]], table[:, 1:].astype(bool)
