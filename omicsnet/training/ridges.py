"""A head's linear parts: the ridge model, its rivals, and the components for other learners."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.heads.folds import Plan
from omicsnet.heads.losses import LOSSES
from omicsnet.heads.response import Response
from omicsnet.heads.ridge import UNPENALISED, block_variances, fit_ridge
from omicsnet.heads.selection import forward_selection
from omicsnet.model.head import CLINICAL, LAYER, OMICS, PANEL, PLAIN, Linear, Rival
from omicsnet.model.limits import GENOMIC_KINDS
from omicsnet.prepare.components import principal_components
from omicsnet.prepare.design import fit_design
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.training.head_inputs import CODES, COVARIATES, Encoded

# The layers' penalties are chosen on at most this many patients, since the cost is cubic.
_MAX_TUNING = 400
# Before the data speak, the layers of levels share a prior variance of 1. Mutations, copy number
# and the codes each have this much.
_MINOR = 0.01
# How far the data may move those. Survival says too little to move them far.
_LATITUDE = {"classes": 2.0, "numbers": 2.0, "risk": 0.5}
# For a risk the data choose only the layers' shares of this. The total that they would choose
# ranks patients worse, and stacking sets the scale afterwards. With more than a few events the
# total falls, or the ridge models would fit the noise in each layer's minor axes.
_RISK_VARIANCE, _FEW_EVENTS = 2.0, 150
# The prior variance of the sparse model's score, relative to the noise.
_SPARSE_VARIANCE = 2.0
# The features that components, and panels, are made from.
_RELEVANT, _SHORTLIST = 1000, 200


@dataclass(frozen=True)
class Regression:
    """The training patients who have the target, as a head sees them."""

    x: Floats
    # By column of `x`: its block.
    block: pd.Index
    # Rows by layers.
    present: pd.DataFrame
    response: Response
    # Outputs by columns: the prior variance of each weight.
    variances: Floats

    @property
    def covariates(self) -> Bools:
        """The columns of the intercept and the covariates."""
        return np.asarray(self.block == COVARIATES)

    def fit(self, variances: Floats, rows: Bools, x: Floats | None = None) -> Floats:
        """Fit a ridge model for each of `variances`, to its own rows."""
        own = self.response
        x = self.x if x is None else x
        return fit_ridge(x, own.values, LOSSES[own.kind], variances, rows * own.weights)

    def linearised(self, rows: Bools) -> tuple[Floats, Floats]:
        """Return the features and residuals of the nearest least-squares problem."""
        return self.x[rows], self.response.residuals(self.x[:, self.covariates], rows)

    def fit_linear(self, plan: Plan) -> dict[str, Floats]:
        """Return the `ridge` and the `sparse` model, each as fits by outputs by inputs."""
        priors = {
            "ridge": [self.variances] * len(plan.training),
            "sparse": [self._sparse_variances(rows) for rows in plan.training],
        }
        return {name: self.fit(np.array(own), plan.training) for name, own in priors.items()}

    def _sparse_variances(self, rows: Bools) -> Floats:
        """Return a prior that gives all the variance to features that stand out in these rows.

        Each has its posterior probability of mattering, by its score test, if few or none do.
        """
        x, residuals = self.linearised(rows)
        squares = np.einsum("ij,ij->j", x, x)
        known = np.isfinite(self.response.values[rows, : residuals.shape[1]]).sum(axis=0)
        noise = np.square(residuals).sum(axis=0) / known.clip(min=1)
        tests = np.square(residuals.T @ x) / (np.outer(noise, squares) + 1e-12)
        chances = special.expit(tests / 2 - np.log(3 * len(squares))) * ~self.covariates
        # Where many pass, as those that follow a subtype do, the strongest still lead.
        shares = chances * tests**2
        shares *= (chances.sum(axis=1).clip(max=1) / (shares.sum(axis=1) + 1e-12))[:, None]
        each = _SPARSE_VARIANCE / self.response.information * shares * len(x) / (squares + 1e-6)
        return np.asarray(np.where(self.covariates, UNPENALISED, each * (squares > 1e-6)))


def weigh_layers(encoded: Encoded, patients: pd.Index, response: Response, seed: int) -> Regression:
    """Choose each block's penalty: for each number apart, and for all classes together."""
    x, block = encoded.inputs(patients), encoded.columns.get_level_values("layer")
    layers = encoded.prepared.layers
    minor = np.array([*(layer.kind in GENOMIC_KINDS for layer in layers.values()), True])
    expected = np.where(minor, _MINOR, 1 / max((~minor).sum(), 1))
    expected *= max(1 / expected.sum(), 1)
    names, known = [*layers, CODES], np.isfinite(response.values)
    variances = np.full((response.outputs, len(block)), UNPENALISED, np.float32)
    order = np.random.default_rng(seed).permutation(len(x))
    kernels: dict[bytes, list[Floats]] = {}
    apart = response.kind == "numbers"
    for outputs in np.arange(response.outputs).reshape((-1, 1) if apart else (1, -1)):
        rows = np.isin(np.arange(len(x)), order[known[order, outputs[0]]][:_MAX_TUNING])
        residuals = response.residuals(x[:, block == COVARIATES], rows)
        if rows.tobytes() not in kernels:
            own = x[rows] * float(np.sqrt(response.information))
            kernels = {rows.tobytes(): [b @ b.T for b in (own[:, block == n] for n in names)]}
        found = block_variances(
            kernels[rows.tobytes()], residuals[:, outputs], expected, _LATITUDE[response.kind]
        )
        if response.kind == "risk":
            many = max(response.values[:, 1].sum() / _FEW_EVENTS, 1)
            found *= _RISK_VARIANCE / many**1.5 / found.sum()
        for name, variance in zip(names, found, strict=True):
            variances[np.ix_(outputs, block == name)] = variance
    present = pd.DataFrame(encoded.presence(patients), patients, list(layers))
    return Regression(x, block, present, response, variances)


def project(regression: Regression, plan: Plan, count: int) -> list[Linear]:
    """Return for each fit the principal components of the features, weighted by its own targets.

    A feature's variance is multiplied by its layer's prior variance, and by its squared
    correlation with the target. The covariates follow the components as they are.
    """
    omics, covariates = np.flatnonzero(~regression.covariates), regression.covariates.sum() - 1
    count = max(1, min(count, plan.training.sum(axis=1).min() // 4))
    prior, projections = regression.variances.mean(axis=0)[omics], []
    for rows in plan.training:
        x, residuals = regression.linearised(rows)
        relevance = (prior * np.square(residuals.T @ x).sum(axis=0)[omics]).astype(np.float64)
        best = np.sort(np.argsort(-relevance, kind="stable")[:_RELEVANT])
        x = regression.x[np.ix_(rows, omics[best])]
        squares = np.einsum("ij,ij->j", x, x) + 1e-12
        scales = np.sqrt((relevance[best] + 1e-12) / squares).astype(np.float32)
        found = principal_components(x * scales, count)
        loadings = found.loadings * scales[:, None] / np.sqrt(found.variances.sum() / count)
        weights = np.zeros((len(best) + covariates, count + covariates), np.float32)
        weights[: len(best), : loadings.shape[1]] = loadings
        weights[len(best) :, count:] = np.eye(covariates)
        projections.append(Linear(np.append(omics[best], 1 + np.arange(covariates)), weights))
    return projections


def fit_rivals(regression: Regression, clinical: pd.DataFrame) -> dict[str, Rival]:
    """Fit the simpler models. Each has the head's covariates, and as much prior variance in all.

    `clinical` holds the columns of the rival that has no omics.
    """
    block, fixed, present = regression.block, regression.covariates, regression.present
    total = regression.variances[:, ~block.duplicated() & ~fixed].sum(axis=1, keepdims=True)
    features = ~fixed & (block != CODES)
    # A block's features share a variance of 1, so this gives each feature the same penalty.
    alike = block.map(block.value_counts()).to_numpy() * features / features.sum()
    variances = {PLAIN: total * alike + UNPENALISED * fixed}
    layers: dict[str, str] = {LAYER + name: name for name in present if present.shape[1] > 1}
    for rival, name in layers.items():
        variances[rival] = total * (block == name) + UNPENALISED * fixed
    if fixed.sum() > 1:
        variances[OMICS] = regression.variances * (~fixed | (np.arange(len(block)) == 0))
    everyone = np.ones(len(present), dtype=bool)
    rows = np.array([present[layers[name]] if name in layers else everyone for name in variances])
    fitted = regression.fit(np.array(list(variances.values())), rows)
    rivals = {
        name: Rival(_trimmed(weights), layers.get(name))
        for name, weights in zip(variances, fitted, strict=True)
    }
    if (design := fit_design(clinical)).covariates:
        x = design(clinical)
        free = np.full((1, len(total), x.shape[1]), UNPENALISED)
        rivals[CLINICAL] = Rival(_trimmed(regression.fit(free, everyone[None], x)[0]), None, design)
    return rivals


def fit_panels(regression: Regression, sizes: list[int]) -> tuple[dict[str, Rival], Ints]:
    """Return a ridge model on the first few features of a forward selection, and its columns."""
    block, fixed = regression.block, regression.covariates
    everyone = np.ones(len(regression.x), dtype=bool)
    x, residuals = regression.linearised(everyone)
    prior, features = regression.variances.mean(axis=0), np.flatnonzero(~fixed & (block != CODES))
    relevance = (prior * np.square(residuals.T @ x).sum(axis=0))[features]
    shortlist = features[np.argsort(-relevance, kind="stable")[: max(_SHORTLIST, *sizes)]]
    sizes = sorted(set(sizes))
    standard = x[:, shortlist] / np.maximum(x[:, shortlist].std(axis=0), 1e-12)
    count = min(sizes[-1], len(shortlist))
    picked = shortlist[forward_selection(standard.astype(float), residuals, count)]
    columns = np.append(np.flatnonzero(fixed), picked)
    total = regression.variances[:, ~block.duplicated() & ~fixed].sum(axis=1, keepdims=True)
    each = total / np.maximum(regression.x[:, columns].var(axis=0), 1e-12)
    place = np.arange(len(columns)) - fixed.sum()
    variances = [np.where(place < 0, UNPENALISED, each * (place < size) / size) for size in sizes]
    rows = np.tile(everyone, (len(sizes), 1))
    fitted = regression.fit(np.array(variances), rows, regression.x[:, columns])
    panels = zip(sizes, fitted, strict=True)
    return {f"{PANEL}{size}": Rival(Linear(columns, own.T)) for size, own in panels}, picked


def _trimmed(weights: Floats) -> Linear:
    columns = np.flatnonzero(weights.any(axis=0))
    return Linear(columns, weights.T[columns])
