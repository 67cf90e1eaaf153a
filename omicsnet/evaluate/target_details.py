"""The further figures for each kind of target, on held-out patients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch
from torchmetrics import functional as metrics
from torchmetrics.functional import classification

from omicsnet.evaluate.hazards import Patients
from omicsnet.evaluate.prognosis import group_curves
from omicsnet.evaluate.target_scores import Scorer
from omicsnet.heads.metrics import weighted_auc
from omicsnet.heads.outputs import RISK_GROUPS, RiskOutput
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order
from omicsnet.stats.time_scores import brier_score, censoring_weights

# Tables, and curves by class or risk group.
Details = tuple[dict[str, pd.DataFrame], dict[str, pd.DataFrame]]
_BINS = 10
# The curves over time are drawn at these quantiles of the event times.
_TIME_QUANTILES = np.linspace(0.1, 0.9, 9)


def class_details(scorer: Scorer, predicted: pd.DataFrame) -> Details:
    """Return `metrics`, `classes`, `confusion` and `calibration`, and the ROC curves."""
    labels = scorer.target.values.loc[predicted.index, "subtype"]
    names = natural_order([*labels, *(c[2:] for c in predicted if c.startswith("p_"))])
    chances = predicted.reindex(columns=[f"p_{name}" for name in names]).fillna(0)
    chances, count = torch.tensor(chances.to_numpy().clip(0, 1)), len(names)
    truth = torch.tensor(pd.Index(names).get_indexer(labels))
    confusion = classification.multiclass_confusion_matrix(chances, truth, count).numpy()
    sizes, curves, areas = confusion.sum(axis=1), {}, np.full(count, np.nan)
    for place in np.flatnonzero((sizes > 0) & (sizes < len(labels))):
        pair = chances[:, place].contiguous(), truth.eq(int(place)).long()
        false, true, _ = classification.binary_roc(*pair)
        curves[names[place]] = pd.DataFrame(
            {"false_positive_rate": false, "true_positive_rate": true}
        )
        areas[place] = classification.binary_auroc(*pair)
    by_class = pd.DataFrame({"subtype": names, "patients": sizes, "auc": areas})
    for name, measure in (
        ("sensitivity", classification.multiclass_recall),
        ("precision", classification.multiclass_precision),
        ("f1", classification.multiclass_f1_score),
    ):
        by_class[name] = np.where(sizes > 0, measure(chances, truth, count, "none"), np.nan)
    overall = {
        "accuracy": classification.multiclass_accuracy(chances, truth, count, "micro"),
        "balanced_accuracy": by_class["sensitivity"].mean(),
        "macro_f1": by_class["f1"].mean(),
        "auc": by_class["auc"].mean(),
        "calibration_error": classification.multiclass_calibration_error(
            chances, truth, count, _BINS
        ),
    }
    calls = predicted[["confidence"]].assign(right=predicted["subtype"] == labels)
    bins = calls.groupby(np.minimum(calls["confidence"] * _BINS, _BINS - 1).astype(int))
    tables = {
        "metrics": pd.DataFrame([{name: float(value) for name, value in overall.items()}]),
        "classes": by_class,
        "confusion": pd.DataFrame(confusion, names, names),
        "calibration": bins.mean().assign(patients=bins.size()).reset_index(drop=True),
    }
    return tables, curves


def number_details(scorer: Scorer, predicted: pd.DataFrame) -> Details:
    """Return `metrics`, with a row for each measurement."""
    rows = []
    for name, column in scorer.target.values.loc[predicted.index].items():
        if (observed := column.dropna()).nunique() < 2:
            continue
        guess, truth = (
            torch.tensor(v.to_numpy()) for v in (predicted.loc[observed.index, name], observed)
        )
        correlation = scorer.bounded(scorer(predicted[[name]]))
        error = float(metrics.mean_squared_error(guess, truth, squared=False))
        rank = float(metrics.spearman_corrcoef(guess, truth))
        # In SDs, since torchmetrics takes a small variance for none.
        explained = float(metrics.r2_score(guess / truth.std(), truth / truth.std()))
        rows.append((name, len(observed), *correlation, rank, explained, error))
    columns = ["outcome", "patients", "correlation", "low", "high", "spearman", "r2", "rmse"]
    return {"metrics": pd.DataFrame(rows, columns=columns)}, {}


def risk_details(
    scorer: Scorer, predicted: pd.DataFrame, outputs: Mapping[str, RiskOutput]
) -> Details:
    """Return `metrics` by day and `calibration`, and the risk groups' Kaplan-Meier curves."""
    outcome = scorer.target.values.loc[predicted.index]
    time, event = outcome["time"].to_numpy(), outcome["event"].to_numpy()
    risk, fold = predicted["risk"].to_numpy(), scorer.fold[predicted.index].to_numpy()
    chosen = next(iter(outputs.values())).times
    days = np.union1d(np.quantile(time[event], _TIME_QUANTILES).round(), chosen)
    days = days[(days >= time[event].min()) & (days < time.max())]
    survival: Floats = np.empty((len(risk), len(days)))
    for name, output in outputs.items():
        survival[fold == name] = output.survival(risk[fold == name], days)
    curves = group_curves(Patients.join(predicted["risk_group"], outcome, outcome[[]]))
    curves = {name: curves[name] for name in RISK_GROUPS if name in curves}
    rows, groups = [], []
    weights = censoring_weights(time, event, days)
    in_fold = np.array([fold == name for name in outputs])
    for day, own, weight in zip(days, survival.T, weights.T, strict=True):
        if np.isnan(own).any():
            continue
        free = time > day
        # The cumulative/dynamic AUC, within each fold.
        areas = weighted_auc(risk, 1.0 - free, weight * in_fold)
        everyone = np.full(len(own), np.average(free, weights=weight))
        briers = (brier_score(free, guess, weight) for guess in (own, everyone))
        rows.append((day, free.sum(), pd.Series(areas).mean(), *briers))
        for name, curve in curves.items():
            if day in chosen and day <= curve.index.max():
                seen = curve.loc[curve.index <= day, ["survival", "lower", "upper"]].iloc[-1]
                groups.append((day, name, own[predicted["risk_group"] == name].mean(), *seen))
    tables = {
        "metrics": pd.DataFrame(rows, columns=["day", "at_risk", "auc", "brier", "brier_no_model"]),
        "calibration": pd.DataFrame(
            groups, columns=["day", "risk_group", "expected", "observed", "low", "high"]
        ),
    }
    return tables, curves
