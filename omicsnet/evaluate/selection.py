"""What can be said of subtypes whose features were chosen by survival."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.evaluate.control import raw_feature_control
from omicsnet.evaluate.held_out import held_out_survival
from omicsnet.evaluate.outcomes import Control, HeldOutSurvival, Selection
from omicsnet.evaluate.replication import Refits
from omicsnet.evaluate.reselection import partitioner, reselection_test, shuffle_threads
from omicsnet.evaluate.sentences import ratio_text
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.categories import encode
from omicsnet.stats.contingency import chi_squared
from omicsnet.training.results import Discovery, Embedding
from omicsnet.wording import counted, listed, p_text, words


def assess_selection(
    cohort: Cohort,
    discovery: Discovery,
    refits: Refits,
    settings: TrainSettings,
    references: References,
) -> Selection:
    """Judge a screened discovery of two or more subtypes."""
    embedding, screen = discovery.embedding, settings.screen
    assert (
        discovery.clustering and embedding.screen is not None and embedding.unscreened is not None
    )
    labels, codes = discovery.clustering.labels, embedding.unscreened
    labels = labels[codes.index]
    partition = partitioner(embedding, settings, references)
    valid = reselection_test(
        codes,
        embedding.screen["layer"],
        encode(labels)[0],
        cohort.endpoints,
        partition,
        screen,
        settings.seed,
        shuffle_threads(settings),
    )
    contribution = _contribution(embedding, codes, embedding.screen, labels)
    layers = embedding.cohort.layers
    controls = screen.controls
    if controls is None:
        controls = [name for name in contribution["share"].nlargest(1).index if name in layers]
    selection = Selection(
        screen.endpoint,
        p={name: float(p) for name, p in valid["p"].items()},
        permutations={name: int(count) for name, count in valid["permutations"].items()},
        contribution=contribution,
        independence=_independence(cohort, labels, screen.independent_of),
        controls={
            name: raw_feature_control(
                embedding.cohort, name, labels, partition, settings, references
            )
            for name in controls
        },
        held_out=held_out_survival(cohort, labels, refits()[1], screen.endpoint),
        sentences=(),
    )
    return replace(selection, sentences=tuple(_sentences(selection, settings.verdict.level)))


def _contribution(
    embedding: Embedding, codes: pd.DataFrame, screen: pd.DataFrame, labels: pd.Series
) -> pd.DataFrame:
    selected = codes.loc[:, screen["selected"]]
    between = ((selected.groupby(labels).transform("mean") - selected.mean()) ** 2).sum()
    table = screen.groupby("layer", sort=False)["selected"].agg(codes="size", selected="sum")
    widths = {name: layer.values.shape[1] for name, layer in embedding.cohort.layers.items()}
    table.insert(0, "features", [widths.get(name, sum(widths.values())) for name in table.index])
    shares = between.groupby(screen["layer"]).sum() / between.sum()
    return table.assign(share=shares.reindex(table.index, fill_value=0.0))


def _independence(cohort: Cohort, labels: pd.Series, columns: list[str] | None) -> pd.DataFrame:
    if columns is None:
        columns = [name for name in cohort.clinical if name.casefold() == "histology"]
    tests = [
        asdict(
            chi_squared(pd.crosstab(labels, cohort.column(name, setting="screen.independent_of")))
        )
        for name in columns
    ]
    index = pd.Index(columns, name="column")
    return pd.DataFrame(tests, index, ["statistic", "df", "p", "cramers_v"])


def _sentences(selection: Selection, level: float) -> Iterator[str]:
    table = selection.contribution.sort_values("share", ascending=False)
    shares = listed(f"{words(name)} {share:.0%}" for name, share in table["share"].items())
    yield (
        f"Survival chose {table['selected'].sum():,} of {counted(table['codes'].sum(), 'code')}, "
        "so the selection-corrected p-value repeats that choice and the clustering in each of "
        f"{counted(selection.permutations[selection.endpoint], 'shuffle')}. "
        f"Shares of the split: {shares}."
    )
    if selection.held_out is not None:
        yield _held_out_sentence(selection.held_out)
    for name, test in selection.independence.dropna().iterrows():
        finding = "are associated with" if test["p"] < level else "show no association with"
        yield (
            f"The subtypes {finding} {name} (chi-squared {p_text(test['p'])}, "
            f"Cramér's V {test['cramers_v']:.2f})."
        )
    yield from map(_control_sentence, selection.controls.values())


def _held_out_sentence(result: HeldOutSurvival) -> str:
    ratio = ratio_text(result.hazard_ratio, result.lower, result.upper)
    sentence = (
        f"In {counted(result.patients, 'patient')} held out from the whole method, the hazard "
        f"ratio of the worse subtypes is {ratio} and concordance is {result.concordance:.3f}"
    )
    gain = result.over_covariates
    if gain is not None and not math.isnan(gain.gain):
        sentence += (
            f"; added to {listed(gain.adjusted_for)}, the subtypes take it from "
            f"{gain.baseline:.3f} to {gain.with_subtypes:.3f}"
        )
    return sentence + "."


def _control_sentence(control: Control) -> str:
    opening = f"The control on raw {words(control.layer)} features finds"
    if control.k == 1:
        return f"{opening} no survival subtype."
    sentence = (
        f"{opening} {control.k} groups from {counted(len(control.features), 'feature')} "
        f"(selection-corrected {p_text(control.p)}, optimistic {p_text(control.optimistic_p)}"
    )
    if control.assigned is not None:
        sentence += f"; {p_text(control.assigned.p)} in the patients assigned afterwards"
    return sentence + ")."
