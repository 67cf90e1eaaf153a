"""The verdict in a few sentences that a clinician can repeat."""

from collections.abc import Mapping

import pandas as pd

from omicsnet.cluster.results import Structure
from omicsnet.evaluate.outcomes import MIN_AT_RISK, EndpointSurvival, Prognosis
from omicsnet.evaluate.results import Verdict
from omicsnet.evaluate.sentences import in_years, median_text, too_small
from omicsnet.evaluate.target_results import Assessment
from omicsnet.evaluate.target_verdict import on_rivals
from omicsnet.report.contents import Contents
from omicsnet.report.hallmarks import hallmarks, known_label
from omicsnet.stats.categories import natural_order
from omicsnet.wording import counted, endpoint_name, listed, with_names, words

# Each subtype's shown name, in the order shown.
Names = Mapping[str, str]

_REPEATS = {
    "yes": "repeating the analysis gave nearly the same groups",
    "partly": "repeating the analysis gave only partly the same groups",
    "no": "repeating the analysis gave different groups",
}
# A sentence about more subtypes than these could not be repeated.
_MOST_WITH_TWO_HALLMARKS, _MOST_DESCRIBED = 4, 8
_MOST_NAMED = 3


def opening(contents: Contents) -> list[str]:
    """Say how many groups there are and how sure that is, what marks each, and which fares worst.

    A run with a target says how well it predicts, and what it beats.
    """
    if contents.assessment:
        return _of_target(contents.assessment)
    if (labels := contents.labels) is None:
        failure = contents.discovery and contents.discovery.embedding.failure
        return [failure] if failure else []
    names = contents.settings.report.shown_names(natural_order(labels))
    if validation := contents.validation:
        first = validation.conclusion.replace(f" {contents.matching}", "")
        first, are_real = with_names(first, names), validation.validated
    elif len(names) == 1:
        return [_one_group(contents, len(labels))]
    else:
        structure = contents.verdict.structure if contents.verdict else None
        first = _groups(contents, len(labels), names)
        are_real = structure is not None and structure.kind != "none"
    prognosis, level = (
        contents.verdict and contents.verdict.prognosis,
        contents.settings.verdict.level,
    )
    said = (
        first,
        are_real and _marks(contents, names),
        prognosis and _outlook(prognosis, names, level),
    )
    return [text for text in said if text]


def _one_group(contents: Contents, patients: int) -> str:
    discovery = contents.discovery
    if discovery is None or discovery.clustering is None:
        return f"All {patients:,} patients have the same label, so there is nothing to compare."
    reason = discovery.clustering.reason or ""
    return f"No subtypes were found among the {patients:,} patients. {reason}".strip()


def _groups(contents: Contents, patients: int, names: Names) -> str:
    clustering = contents.discovery.clustering if contents.discovery else None
    verdict, k = contents.verdict, len(names)
    if clustering is None:
        text = f"The labels given put {patients:,} patients in {k} groups"
    elif contents.settings.k == "auto":
        text = f"The analysis divided {patients:,} patients into {k} groups"
        text += " (the most that it was allowed)" * clustering.at_limit
    else:
        text = f"As requested, {patients:,} patients were divided into {k} groups"
    if verdict is None or verdict.structure is None:
        return f"{text}."
    text += _separation(verdict.structure, names)
    return "; ".join([text, *_certainty(verdict, names)]) + "."


def _separation(structure: Structure, names: Names) -> str:
    kinds = structure.pairs["kind"]
    if len(kinds) and (kinds == "untested").all():
        return ", which are too small to test and should not be taken for molecular subtypes"
    if structure.artefact and structure.artefact.kind != "chance":
        return f", which may be an artefact, because {structure.cause}"
    some = "some of which" if (kinds == "distinct").any() else "which"
    text = {
        "distinct": ", which are clearly separate molecular subtypes",
        "suspect": ", which look separate, but may be so by chance",
        "continuum": f", {some} shade into one another with no clear border",
        "none": ", but the data do not support them as molecular subtypes",
    }[structure.kind]
    if (small := too_small(structure)) and structure.kind != "none":
        text += f" (except {_some(small, names)}: too small to test)"
    return text


def _certainty(verdict: Verdict, names: Names) -> list[str]:
    """Say whether the groups come back, and what else casts doubt on them."""
    assert verdict.structure is not None
    if verdict.structure.kind == "none":
        return []
    clauses = []
    if replication := verdict.replication:
        clauses.append(_REPEATS[replication.replicates])
        if replication.replicates == "yes" and replication.unstable:
            clauses[0] += f", except for {_some(replication.unstable, names)}"
    if verdict.recurrence and verdict.recurrence.counts[1]:
        clauses.append(
            "they recur in {} of the {} studies tested".format(*verdict.recurrence.counts)
        )
    if verdict.confounding and verdict.structure.kind != "suspect":
        table = verdict.confounding.table
        if confounders := [words(name) for name in table.loc[table["confounded"], "variable"]]:
            clauses.append(f"they may reflect {listed(confounders, 'or')} rather than biology")
    return clauses


def _some(subtypes: list[str], names: Names, last_word: str = "and") -> str:
    if len(subtypes) > _MOST_NAMED:
        return f"{len(subtypes)} of the groups"
    return listed((name for subtype, name in names.items() if subtype in subtypes), last_word)


def _marks(contents: Contents, names: Names) -> str:
    if contents.description is None or contents.labels is None:
        return ""
    sizes, count = contents.labels.value_counts(), 1 + (len(names) <= _MOST_WITH_TWO_HALLMARKS)
    largest = [subtype for subtype in names if subtype in sizes.index[:_MOST_DESCRIBED]]
    found = {subtype: hallmarks(contents.description, subtype)[:count] for subtype in largest}
    if not any(found.values()):
        return "No molecular feature clearly marks any of the groups described."
    clauses: list[str] = []
    for subtype, marks in found.items():
        about = counted(sizes[subtype], "patient"), known_label(contents.description, subtype)
        clauses.append(
            f"{names[subtype]} ({', '.join(filter(None, about))}) {'is marked ' * (not clauses)}"
            f"by {', with '.join(marks) or 'no clear feature'}"
        )
    return "Of the largest groups, " * (len(largest) < len(names)) + "; ".join(clauses) + "."


def _outlook(prognosis: Prognosis, names: Names, level: float) -> str:
    tested = [(each.p, each) for each in prognosis.endpoints.values() if each.p is not None]
    if not tested:
        return "Survival could not be compared, for lack of usable follow-up data."
    (p, main), *others = tested
    subject = endpoint_name(main.endpoint)
    if main.censored_at is not None:
        subject += f" up to {in_years(main.censored_at)}"
    allowing = ", after allowing for the use of survival in finding them" * (
        main.test == "selection"
    )
    if p < level:
        return f"{subject} differs between the groups{allowing}, and {_worst(main, names, level)}."
    text = f"{subject} does not clearly differ between the groups{allowing}"
    # Picking the best of several endpoints takes a Bonferroni correction.
    p, other = min(others, key=lambda pair: pair[0], default=(1.0, main))
    if p < level / len(tested):
        name = endpoint_name(other.endpoint).lower()
        text += f"; {name} does, and {_worst(other, names, level)}"
    return f"{text}."


def _worst(survival: EndpointSurvival, names: Names, level: float) -> str:
    """Name the group that fares worst, and any others that it cannot be told from."""
    groups, means, pairs = survival.groups, survival.restricted_means, survival.pairs
    worst = (groups["events"] / groups["expected"]).idxmax()
    text = f"worst in {names[worst]}"
    if survival.at_risk_at_median(worst) >= MIN_AT_RISK:
        text += f" (median {median_text(survival, worst)})"
    own = pairs[(pairs["first"] == worst) | (pairs["second"] == worst)]
    alike = pd.unique(own.loc[~(own["q"] < level), ["first", "second"]].to_numpy().ravel())
    doubts = []
    if len(groups) > 2 and (peers := [subtype for subtype in alike if subtype != worst]):
        doubts.append(f"not clearly worse than in {_some(peers, names, 'or')}")
    if means and (means.table["mean"] < means.table.at[worst, "mean"]).any():
        doubts.append(f"not on average over the first {in_years(means.horizon)}")
    if (model := survival.adjusted) and model.p >= level:
        columns = listed(map(words, model.adjusted_for))
        doubts.append(f"the groups do not clearly differ after adjusting for {columns}")
    # Tests between pairs are optimistic where survival chose the features.
    sure = not doubts and (len(groups) == 2 or survival.test != "selection")
    return f"{'is' if sure else 'looks'} {text}" + f", though {', and '.join(doubts)}" * bool(
        doubts
    )


def _of_target(found: Assessment) -> list[str]:
    target, score = found.target, found.score["score"]
    patients = counted(int(found.score["patients"]), "patient")
    who = "of this cohort" if found.explanation is None else "whom it had not seen"
    beside = f", which also uses {listed(map(words, found.covariates))}," * bool(found.covariates)
    text = f"Tested in {patients} {who}, the model{beside} "
    if target.kind == "risk":
        text += (
            f"ranked {score:.0%} of pairs of patients correctly for {target.title}, where "
            "guessing gives 50%."
        )
    elif target.kind == "classes":
        chance = next(each.theirs for each in found.comparisons if each.topic == "chance")
        subject = target.title if target.columns else "the labels"
        text += (
            f"predicted {subject} correctly in {score:.0%}, averaged over the classes, where "
            f"guessing gives {chance:.0%}."
        )
    else:
        text += (
            f"predicted {target.title} with a {'mean ' * (len(target.names) > 1)}correlation of "
            f"{score:.2f}, where guessing gives 0 and perfect prediction 1."
        )
    caution = [found.sentences["caution"]] if "caution" in found.sentences else []
    return [text, on_rivals(found.comparisons), *caution]
