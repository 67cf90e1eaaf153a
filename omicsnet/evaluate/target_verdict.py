"""Do the omics beat chance, the clinical covariates, a plain ridge model and the best layer?"""

from collections.abc import Mapping, Sequence

import pandas as pd

from omicsnet.errors import InputError
from omicsnet.evaluate.target_details import class_details, number_details, risk_details
from omicsnet.evaluate.target_results import MODEL, Assessment, Comparison, Result
from omicsnet.evaluate.target_scores import SCORES, Scorer
from omicsnet.heads.outputs import RiskOutput
from omicsnet.model.head import CLINICAL, LAYER, OMICS, PLAIN, Head
from omicsnet.prepare.target import Target
from omicsnet.wording import counted, listed, words


def assess(
    target: Target,
    held_out: pd.DataFrame,
    rivals: Mapping[str, pd.DataFrame],
    heads: Mapping[str, Head],
    scheme: str,
) -> Assessment:
    """`heads` are the models behind `held_out`, by fold, and `rivals` their rivals' predictions."""
    # One model may serve several test sets.
    by_model = held_out["fold"] if len(heads) > 1 else pd.Series(*heads, held_out.index)
    scorer = Scorer(target, by_model)
    predicted = held_out[held_out.index.isin(target.patients) & (held_out["source"] != "withheld")]
    rivals = {name: own[own.index.isin(predicted.index)] for name, own in rivals.items()}
    scores = scorer.table({MODEL: predicted, **rivals}, predicted)
    if MODEL not in scores.index:
        raise InputError(
            f"The {counted(len(predicted), 'test patient')} with a prediction and {target.title} "
            "cannot give a score. Test more patients."
        )
    if target.kind == "risk":
        outputs = {n: h.output for n, h in heads.items() if isinstance(h.output, RiskOutput)}
        tables, curves = risk_details(scorer, predicted, outputs)
    else:
        details = class_details if target.kind == "classes" else number_details
        tables, curves = details(scorer, predicted)
    by_fold = pd.DataFrame(
        [(name, len(own), scorer(own).value) for name, own in predicted.groupby("fold", sort=True)],
        columns=["fold", "patients", "score"],
    )
    covariates = tuple(dict.fromkeys(n for head in heads.values() for n in head.design.names))
    designs = [head.rivals[CLINICAL].design for head in heads.values() if CLINICAL in head.rivals]
    clinical = list(dict.fromkeys(name for each in designs if each for name in each.names))
    comparisons = _compare(scorer, scores, predicted, rivals.get(OMICS, predicted), clinical)
    metric = SCORES[target.kind]
    sentences = _sentences(target, scores.loc[MODEL], comparisons, covariates, scheme)
    return Assessment(
        *(target, held_out, metric, scores, by_fold, comparisons, tables, curves),
        *(sentences, covariates, scheme),
    )


def _compare(
    scorer: Scorer,
    scores: pd.DataFrame,
    predicted: pd.DataFrame,
    omics: pd.DataFrame,
    clinical: Sequence[str],
) -> tuple[Comparison, ...]:
    """Chance is set against the omics without covariates. No gain counts in a model at chance."""
    chance = scorer.chance(predicted.index)
    informed = scorer.interval(scorer(predicted) - chance)[1] > 0
    found = {"chance": ("chance", chance.value, *scorer.interval(scorer(omics) - chance))}
    named = {CLINICAL: f"the covariates alone ({listed(clinical)})", PLAIN: "a plain ridge model"}
    layers = scores[scores.index.str.startswith(LAYER)]
    # A layer that few patients have could be the best by luck.
    layers = layers[layers["patients"] >= layers["patients"].max() / 2]
    # With one layer in all, that rival would differ from the model in its penalty alone.
    if len(layers) and predicted["layers"].str.contains(",").any():
        best = layers["gain"].idxmin()
        named[best] = f"the best single layer ({words(best.removeprefix(LAYER))})"
    for name, rival in named.items():
        if name in scores.index:
            row = scores.loc[name]
            found[name.partition(" ")[0]] = rival, row.score, row.gain, row.gain_low, row.gain_high
    comparisons = []
    for topic, (rival, theirs, gain, low, high) in found.items():
        better = low > 0 and (informed or topic == "chance")
        figures = theirs + gain, theirs, gain, low, high
        result: Result = "better" if better else "worse" if high < 0 else "unproven"
        comparisons.append(Comparison(topic, rival, *figures, result))
    return tuple(sorted(comparisons, key=lambda each: each.result == "better"))


def on_rivals(comparisons: Sequence[Comparison]) -> str:
    """Say what the omics do not clearly beat, and then what they do."""
    lost, won = (
        [each.rival for each in comparisons if (each.result == "better") == side]
        for side in (False, True)
    )
    said = [f"The omics do not clearly beat {listed(lost, 'or')}."] if lost else []
    said += [f"{'They' if lost else 'The omics'} beat {listed(won)}."] if won else []
    return " ".join(said)


def _sentences(
    target: Target,
    score: pd.Series,
    comparisons: Sequence[Comparison],
    covariates: Sequence[str],
    scheme: str,
) -> dict[str, str]:
    metric = SCORES[target.kind]
    metric = f"mean {metric}" if len(target.names) > 1 else metric
    beside = f" with {listed(covariates)}" if covariates else ""
    scored = (
        f"The model{beside} predicts {target.title} with a {metric} of {score['score']:.3f} (95% "
        f"CI {score['low']:.3f} to {score['high']:.3f}) in "
        f"{counted(int(score['patients']), 'patient')} {scheme}."
    )
    sentences = {"overall": f"{on_rivals(comparisons)} {scored}"}
    verbs = {"better": "beats", "unproven": "does not clearly beat", "worse": "does worse than"}
    for each in comparisons:
        alone = each.topic == "chance" and covariates
        sentences[each.topic] = (
            f"{'A ridge model of the omics alone' if alone else 'The model'} {verbs[each.result]} "
            f"{each.rival}: {each.ours:.3f} against {each.theirs:.3f}, a difference of "
            f"{each.gain:+.3f} (95% CI {each.low:+.3f} to {each.high:+.3f})."
        )
    untested = {
        "clinical": "The model was not compared with clinical covariates, as there are none. Name "
        "some with covariates=.",
        "layer": "No single layer was compared: only one was used.",
    }
    return sentences | {topic: text for topic, text in untested.items() if topic not in sentences}
