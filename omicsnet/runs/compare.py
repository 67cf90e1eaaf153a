"""The runs of a sweep side by side."""

import itertools
import json
import math
import shutil
import textwrap
from dataclasses import dataclass, fields
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from omicsnet.errors import InputError
from omicsnet.report.sweep import write_sweep_page
from omicsnet.report.tsv import write_table
from omicsnet.runs.cache import fingerprint
from omicsnet.runs.configure import read_config
from omicsnet.runs.folder import CONFIG, SUBTYPES, SUMMARY, is_finished
from omicsnet.runs.jobs import (
    ERROR,
    JOB,
    completed,
    defining_values,
    job_folders,
    objective,
    ranked_figures,
    read_error,
    read_job,
    read_subtypes,
    read_summary,
)
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.categories import natural_order
from omicsnet.wording import counted, listed

PAGE = "compare.html"
_RANKINGS = {
    "replication": "Runs rank by replication, the agreement with their own refits to resampled "
    "patients, and then by loss_share, the held-out loss over that of predicting the mean.",
    "gap": "Runs rank by the smallest gap between training and validation loss, as in "
    "Khadirnaikar et al. (2023). A network that learned little has a small gap too, so read the "
    "validation loss beside it.",
}
_RANKED_BY = {
    "replication": ("replication", "loss_share"),
    "gap": ("loss_gap", "validation_loss"),
    "score": ("score", "score_low", "score_high"),
}


@dataclass(frozen=True)
class Comparison:
    """The runs of a sweep, ranked, with what varied between them and how far they agree."""

    # One row per finished run, best first. Tied runs share a rank.
    table: pd.DataFrame
    # Runs by runs: the adjusted Rand index on the patients that both called.
    agreement: pd.DataFrame
    varied: tuple[str, ...]
    notes: tuple[str, ...]
    rank_by: str = TrainSettings.rank_by

    def __repr__(self) -> str:
        width = min(100, shutil.get_terminal_size().columns)
        measures = ("subtypes", "structure", *_RANKED_BY[self.rank_by], "pac", "agreement")
        table = self.table.set_index("run").filter(["rank", *self.varied, *measures])
        # As the index, the runs' names repeat where a wide table wraps.
        table = table.dropna(axis=1, how="all").rename_axis(index=None, columns="run")
        shown = table.to_string(na_rep="-", float_format="{:.3g}".format, line_width=width)
        notes = (*self.notes, "compare.tsv and the page have the other measures.")
        return "\n\n".join([shown, *(textwrap.fill(note, width) for note in notes)])

    def _repr_html_(self) -> str:
        table = self.table.to_html(index=False, na_rep="", float_format="{:.3g}".format)
        return "".join([table, *(f"<p>{escape(note)}</p>" for note in self.notes)])


def compare_runs(sweep: Path, rank_by: str | None = None) -> Comparison:
    """Rank the finished runs in a folder, and write the table and the page into it."""
    unfinished = [job for job in job_folders(sweep) if not is_finished(job)]
    runs = sorted(path.parent for path in sweep.glob(f"*/{SUMMARY}"))
    if not runs:
        raise InputError(f"{sweep} holds no finished runs. Name the `out` of `omicsnet train -m`.")
    summaries = {run.name: read_summary(run) for run in runs}
    configs = {run.name: _training_config(run) for run in runs}
    targets = [summary["target"] for summary in summaries.values() if summary.get("target")]
    if targets and (rank_by or len(targets) < len(runs)):
        raise InputError(
            f"{sweep} holds runs with a target, which rank only by their held-out score, and only "
            "against each other. Leave out rank_by, and keep other runs in another folder."
        )
    rank_by = rank_by or configs[runs[0].name].get("rank_by", TrainSettings.rank_by)
    if targets:
        rank_by = "score"
    elif rank_by not in _RANKINGS:
        raise InputError(f"rank_by cannot take {rank_by!r}. Choose from: {', '.join(_RANKINGS)}.")

    scores = {
        name: (objective(summary, rank_by), ranked_figures(summary)["loss_share"] or math.inf)
        for name, summary in summaries.items()
    }
    order = sorted(scores, key=lambda name: (scores[name], len(name), name))
    jobs = {job.name: read_job(job) for job in job_folders(sweep)}
    varied = _varied({n: jobs.get(n) or completed(defining_values(configs[n])) for n in order})
    tried = len(runs) + len(unfinished)
    measures = pd.DataFrame([_measures(summaries[name], tried) for name in order], index=order)
    labels = {
        n: read_subtypes(sweep / n).dropna() for n in order if (sweep / n / SUBTYPES).exists()
    }
    agreement = _agreement(labels)
    measures["agreement"] = agreement.mask(np.eye(len(agreement), dtype=bool)).mean()
    table = varied.join(measures.dropna(axis=1, how="all"), rsuffix="_found")
    table = table.rename_axis("run").reset_index()
    ranked = sorted(scores.values())
    table.insert(1, "rank", [ranked.index(score) + 1 for score in ranked])

    notes = [
        *_identical(runs, labels, varied),
        *(_target_notes(targets, table, tried) if targets else _ranking_notes(rank_by, table)),
        *_notes(table, summaries, tried),
        *map(_why_unfinished, unfinished),
    ]
    write_table(table, sweep / "compare.tsv")
    write_sweep_page(table, agreement, sweep / PAGE, varied=list(varied), notes=notes)
    return Comparison(table, agreement, tuple(varied), tuple(notes), rank_by)


def _training_config(run: Path) -> dict[str, Any]:
    """A folder that `describe` wrote has further settings, which no other run can differ in."""
    values = read_config(run / CONFIG)
    return {item.name: values[item.name] for item in fields(TrainSettings) if item.name in values}


def _varied(settings: dict[str, dict[str, Any]]) -> pd.DataFrame:
    def show(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value).replace('"', "")

    table = pd.DataFrame([{k: show(v) for k, v in row.items()} for row in settings.values()])
    table = table.set_axis(list(settings)).loc[:, lambda t: t.nunique(dropna=False) > 1]
    if "method_name" in table:
        # What a method sets for itself was not varied by the user.
        within = table.groupby("method_name").nunique(dropna=False).max() > 1
        table = table[["method_name", *within.index[within]]]
    return table.rename(columns={"method_name": "method"})


def _measures(summary: dict[str, Any], tried: int) -> dict[str, Any]:
    if target := summary.get("target"):
        return {
            "score": target["score"],
            "score_low": target["low"],
            "score_high": target["high"],
            "patients": target["patients"],
            **{f"against_{topic}": each["result"] for topic, each in target["comparisons"].items()},
            "settings_tried": tried,
            "seconds": sum(summary["seconds"].values()),
        }
    p_values = {f"{name}_p": test["p"] for name, test in summary["survival"].items()}
    return {
        "subtypes": summary["k"],
        "structure": summary["structure"],
        **ranked_figures(summary),
        "pac": summary["pac"].get(str(summary["k"])),
        "silhouette": summary["silhouette"],
        "calinski_harabasz": summary["calinski_harabasz"],
        "mean_accuracy": pd.Series(summary["accuracy"], dtype=float).mean(),
        **p_values,
        "settings_tried": tried if any(p is not None for p in p_values.values()) else None,
        "seconds": sum(summary["seconds"].values()),
    }


def _agreement(labels: dict[str, pd.Series]) -> pd.DataFrame:
    agreement = pd.DataFrame(np.eye(len(labels)), index=list(labels), columns=list(labels))
    for first, second in itertools.combinations(labels, 2):
        both = labels[first].align(labels[second], join="inner")
        index = adjusted_rand_score(*both) if len(both[0]) > 1 else np.nan
        agreement.loc[first, second] = agreement.loc[second, first] = index
    return agreement


def _identical(runs: list[Path], labels: dict[str, pd.Series], varied: pd.DataFrame) -> list[str]:
    """Return a note on each set of runs whose settings differ, but not their results."""
    alike: dict[str, list[str]] = {}
    for run in runs:
        # The file keeps every digit, so equal text is an equal embedding.
        if (embedding := run / "embedding.tsv").exists():
            key = fingerprint([embedding.read_text("utf-8", "replace"), labels.get(run.name)])
            alike.setdefault(key, []).append(run.name)
    notes = []
    for names in alike.values():
        if idle := list(varied.columns[varied.loc[names].nunique(dropna=False) > 1]):
            same = "embedding and subtypes" if names[0] in labels else "embedding"
            notes.append(
                f"Runs {listed(natural_order(names))} are identical: they have the same {same}, "
                f"although they differ in {listed(idle)}."
            )
    return notes


def _target_notes(targets: list[dict[str, Any]], table: pd.DataFrame, tried: int) -> list[str]:
    metrics = listed(dict.fromkeys(target["metric"] for target in targets))
    level = int((table["score"] >= table["score_low"].iloc[0]).sum())
    notes = [
        f"Runs rank by their held-out {metrics}. {counted(tried, 'setting')} "
        f"{'was' if tried == 1 else 'were'} tried, and the test patients chose the best, so its "
        f"score is optimistic: confirm it in another cohort. Its interval holds {level} of the "
        f"{len(table)} scores."
    ]
    if len({(tuple(target["names"]), target["patients"]) for target in targets}) > 1:
        notes.append("The runs differ in their target or patients, so the scores compare loosely.")
    return notes


def _ranking_notes(rank_by: str, table: pd.DataFrame) -> list[str]:
    notes = [f"{_RANKINGS[rank_by]} PAC and p-values play no part."]
    if rank_by == "replication" and "replication" not in table:
        notes.append(
            "No run measured replication, so the loss alone ranks them, and it compares only "
            "networks with the same inputs and seed. stop_after=verdict measures replication."
        )
    return notes


def _notes(table: pd.DataFrame, summaries: dict[str, dict[str, Any]], tried: int) -> list[str]:
    notes = []
    if not table["rank"].is_unique:
        notes.append("Runs of equal rank are tied: their order means nothing.")
    if "settings_tried" in table and "score" not in table:
        notes.append(
            f"{tried} settings were tried. Each p-value holds for its own run; before quoting "
            f"the smallest, multiply it by {tried}."
        )
    checksums = pd.DataFrame([summary["checksums"] for summary in summaries.values()])
    changed = checksums.columns[checksums.nunique() > 1]
    if len(changed) and "cohort" not in table:
        notes.append(f"The runs read different versions of {', '.join(changed)}.")
    return notes + [
        f"Run {name} gave no subtypes: {summary['failure']}"
        for name, summary in summaries.items()
        if summary["failure"]
    ]


def _why_unfinished(job: Path) -> str:
    if (job / ERROR).exists():
        return f"Job {job.name} failed: {read_error(job)}"
    return f"Job {job.name} is not finished; its {JOB} has its settings."
