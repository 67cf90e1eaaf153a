"""Samples that fit another patient's other layers far better than their own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.quality.components import LayerComponents
from omicsnet.stats.arrays import Bools, Floats, Ints

MIN_PATIENTS = 40
_SUSPECTS = 100
_RIDGE = 1.0
# An axis counts where the other layers explain more than a fifth of its variance.
_MAX_UNEXPLAINED = 0.8
_DEGREES_OF_FREEDOM = 20
# The log likelihood ratio that each moved sample must gain. There are far fewer pairs than
# longer cycles for chance to choose from, so a pair needs less.
_EVIDENCE, _PAIR_EVIDENCE = 8.0, 7.0
# The share of that evidence which casts doubt on a sample.
_LENIENT = 0.6
# The score at which a sample fits a patient.
_FIT = 1.0
# Below this mutual information with the other layers, in nats, a layer is not tested.
_MIN_INFORMATION = 2.0


@dataclass(frozen=True)
class Swap:
    """A sample that is probably another patient's."""

    layer: str
    patient: str
    # The patient whose other layers this sample fits.
    fits: str
    evidence: float


def find_swaps(pcas: Mapping[str, LayerComponents]) -> tuple[list[Swap], list[str]]:
    """Return the probable swaps, and the layers that could not be tested."""
    axes = {
        name: pd.DataFrame(p.axes / np.linalg.norm(p.axes[:, -1]), p.patients)
        for name, p in pcas.items()
    }
    cycles, untested = [], []
    for name, own in axes.items():
        others = [frame.reindex(own.index) for other, frame in axes.items() if other != name]
        rest = pd.concat(others, axis=1).dropna(how="all").fillna(0) if others else own.iloc[:0]
        found = _cycles(name, own.loc[rest.index], rest) if len(rest) >= MIN_PATIENTS else None
        cycles += found or []
        untested += [name] if found is None else []
    # A swap in one layer echoes in those that it helps to predict; it is strongest at its source.
    swaps: list[Swap] = []
    for cycle in sorted(cycles, key=lambda cycle: -cycle[0].evidence):
        explained = {swap.patient for swap in swaps} & {swap.patient for swap in cycle}
        if len(explained) <= len(cycle) / 2:
            swaps += cycle
    return swaps, untested


def _cycles(name: str, own: pd.DataFrame, rest: pd.DataFrame) -> list[list[Swap]] | None:
    trusted = np.ones(len(own), bool)
    # The second pass learns how the layers agree without the samples that the first doubted.
    for strictness in (_LENIENT, 1.0):
        if (matched := _match(own.to_numpy(), rest.to_numpy(), trusted)) is None:
            return None
        suspects, scores = matched
        moves = _best_moves(scores, strictness)
        trusted[suspects[list(moves)]] = False
    # Mix-ups come together, so where some are certain, a further pair needs less.
    if len(moves) >= 4:
        moves = _with_pairs(moves, scores, _PAIR_EVIDENCE * _LENIENT)
    cycles = []
    while moves:
        cycle = [next(iter(moves))]
        while moves[cycle[-1]] != cycle[0]:
            cycle.append(moves[cycle[-1]])
        targets = [moves.pop(member) for member in cycle]
        gain = float(np.mean(scores[cycle, targets] - scores[cycle, cycle]))
        # A sample that fits nobody is an outlier, and would change places with anyone.
        if np.median(scores[cycle, targets]) > _FIT:
            names = (own.index[suspects[members]] for members in (cycle, targets))
            cycles.append([Swap(name, a, b, gain) for a, b in zip(*names, strict=True)])
    return cycles


def _best_moves(scores: Floats, strictness: float) -> dict[int, int]:
    """Return the patient that each misplaced sample belongs to."""
    own, evidence = np.diag(scores), _EVIDENCE * strictness
    moves = {}
    if (scores - own[:, None] > evidence).any():
        from scipy.optimize import linear_sum_assignment

        targets = linear_sum_assignment(scores + evidence * np.eye(len(own)), maximize=True)[1]
        moves = {row: int(target) for row, target in enumerate(targets) if row != target}
    return _with_pairs(moves, scores, _PAIR_EVIDENCE * strictness)


def _with_pairs(moves: dict[int, int], scores: Floats, evidence: float) -> dict[int, int]:
    own = np.diag(scores)
    gains = (scores + scores.T - own[:, None] - own) / 2
    pairs = np.argwhere(np.triu(gains > evidence, 1)).tolist()
    for first, second in sorted(pairs, key=lambda pair: -gains[pair[0], pair[1]]):
        if first not in moves and second not in moves:
            moves = {**moves, first: second, second: first}
    return moves


def _match(own: Floats, rest: Floats, trusted: Bools) -> tuple[Ints, Floats] | None:
    """Return the patients who fit worst, and how well each one's sample fits each of them.

    A ridge regression predicts the layer from the others, leaving each patient out. The score is
    the log ratio of Student densities: around that prediction, against around the cohort's mean.
    """
    own, rest, count = own - own[trusted].mean(0), rest - rest[trusted].mean(0), trusted.sum()
    if count <= own.shape[1] + 10:
        return None
    inverse = np.linalg.inv(rest[trusted].T @ rest[trusted] + _RIDGE * np.eye(rest.shape[1]))
    leverage = (((rest @ inverse) * rest).sum(axis=1) + 1 / count) * trusted
    fitted = rest @ (inverse @ rest[trusted].T @ own[trusted])
    errors = (own - fitted) / np.maximum(1 - leverage, 1e-6)[:, None]
    variances, directions = np.linalg.eigh(own[trusted].T @ own[trusted] / count)
    whiten = directions / np.sqrt(np.maximum(variances, variances[-1] * 1e-9))
    white = errors[trusted] @ whiten
    unexplained, rotation = np.linalg.eigh(white.T @ white / count)
    shared = unexplained < _MAX_UNEXPLAINED
    unexplained, basis = np.maximum(unexplained[shared], 1e-3), (whiten @ rotation)[:, shared]
    information = -np.log(unexplained).sum() / 2
    if information < _MIN_INFORMATION:
        return None
    seen, predicted = own @ basis, (own - errors) @ basis

    def score(samples: Floats, predictions: Floats) -> Floats:
        near = np.log1p(((samples - predictions) ** 2 / unexplained).sum(-1) / _DEGREES_OF_FREEDOM)
        far = np.log1p((samples**2).sum(-1) / _DEGREES_OF_FREEDOM)
        ratio: Floats = (_DEGREES_OF_FREEDOM + len(unexplained)) / 2 * (far - near) + information
        return ratio

    suspects = np.argsort(score(seen, predicted))[: max(_SUSPECTS, min(len(own) // 10, 500))]
    return suspects, score(seen[suspects, None], predicted[None, suspects])
