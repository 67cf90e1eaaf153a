"""summary.json: a run's main figures, for programs."""

import math
import platform
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from omicsnet.evaluate.outcomes import EndpointSurvival
from omicsnet.evaluate.target_results import Assessment
from omicsnet.report.contents import Contents
from omicsnet.report.opening import opening
from omicsnet.runs.jobs import SUMMARY_FORMAT
from omicsnet.training.results import Embedding

_LIBRARIES = (
    *("omicsnet", "torch", "pytorch-lightning", "hydra-core"),
    *("numpy", "pandas", "scipy", "scikit-learn", "lifelines", "numba"),
)


@cache
def versions() -> dict[str, str]:
    """Return the versions of Python and the main libraries."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def summarise(results: Contents) -> dict[str, Any]:
    """Every key is always there; one that a run did not measure is null or empty."""
    discovery, verdict, labels = results.discovery, results.verdict, results.labels
    clustering = discovery.clustering if discovery else None
    scores = clustering.scores if clustering else pd.DataFrame()
    k = None if labels is None else labels.nunique()
    chosen = scores.loc[k] if k in scores.index else {}
    failure = discovery.embedding.failure if discovery else None
    structure = (verdict and verdict.structure) or (clustering and clustering.structure)
    tree = results.tree
    replication = verdict and verdict.replication
    sentences = [text for text in verdict.sentences.values() if text] if verdict else []
    if results.validation:
        sentences.insert(0, results.validation.conclusion)
    cautions = results.assays.cautions if results.assays else ()
    if assessment := results.assessment:
        sentences, cautions = list(assessment.sentences.values()), assessment.notes
    summary = {
        "format": SUMMARY_FORMAT,
        "method": None if results.labels_source else results.settings.method_name,
        "labels_from": results.labels_source,
        "simulated": results.cohort.simulated,
        "stop_after": results.settings.stop_after,
        "opening": opening(results),
        "verdict": sentences,
        "k": k,
        "reason": (clustering and clustering.reason) or failure,
        "failure": failure,
        "sizes": {} if labels is None else labels.value_counts().to_dict(),
        "structure": structure.kind if structure else "none" if k == 1 else None,
        "cause": structure.cause or None if structure else None,
        "levels": [asdict(split) for split in tree.splits] if tree else [],
        "at_limit": bool(clustering and clustering.at_limit),
        "one_layer_splits": list(clustering.private) if clustering else [],
        "also_supported": list(clustering.also_supported) if clustering else [],
        "skipped": clustering.skipped if clustering else {},
        "pac": scores["pac"].dropna().to_dict() if "pac" in scores else {},
        "silhouette": chosen.get("silhouette"),
        "calinski_harabasz": chosen.get("calinski_harabasz"),
        "losses": _losses(discovery.embedding) if discovery else None,
        "replication": replication
        and {"seeds": replication.seed_agreement, "resamples": replication.resample_agreement},
        "survival": _survival(results),
        "accuracy": _accuracy(results),
        "target": assessment and _target(assessment),
        "validated": results.validation and results.validation.validated,
        "markers": results.description.top_markers if results.description else {},
        "notes": [*(discovery.embedding.notes if discovery else ()), *cautions],
        "seconds": results.seconds,
        "versions": results.versions,
        "checksums": results.cohort.checksums,
    }
    return {key: _plain(value) for key, value in summary.items()}


def _target(assessment: Assessment) -> dict[str, Any]:
    target = assessment.target
    return {
        "kind": target.kind,
        "names": target.names,
        "covariates": assessment.covariates,
        "metric": assessment.metric,
        **assessment.score[["score", "low", "high"]],
        "patients": int(assessment.score["patients"]),
        "by_fold": assessment.by_fold.set_index("fold")["score"].to_dict(),
        "comparisons": {each.topic: asdict(each) for each in assessment.comparisons},
        "metrics": assessment.tables["metrics"].to_dict("records"),
    }


def _losses(embedding: Embedding) -> dict[str, float] | None:
    """Return the kept epoch's losses, averaged over the networks."""
    rows = [
        {
            "train": history.losses.at[history.best_epoch, "train_loss"],
            "validation": history.losses.at[history.best_epoch, "validation_loss"],
            "share": history.loss_share,
        }
        for history in embedding.histories.values()
        if history.best_epoch in history.losses.index
    ]
    return pd.DataFrame(rows, dtype=float).mean().to_dict() if rows else None


def _survival(results: Contents) -> dict[str, dict[str, Any]]:
    if results.verdict is None:
        return {}
    tested = results.verdict.prognosis.endpoints if results.verdict.prognosis else {}
    untested = {name: {"p": None} for name in results.cohort.endpoints}
    return untested | {name: _endpoint(endpoint) for name, endpoint in tested.items()}


def _endpoint(endpoint: EndpointSurvival) -> dict[str, Any]:
    names = ("p", "test", "optimistic_p", "patients", "events", "excluded")
    medians = endpoint.groups["median"].to_dict()
    return {name: getattr(endpoint, name) for name in names} | {"median_days": medians}


def _accuracy(results: Contents) -> dict[str, float]:
    """Return by input the accuracy on patients who were held out from everything fitted for it."""
    if results.assays is None or results.assays.scores.empty:
        return {}
    final = results.assays.final
    return dict(final.loc[final["held_out"], "accuracy"])


def _plain(value: Any) -> Any:
    """Return what strict JSON can hold: text keys, and null for a figure that is not finite."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
