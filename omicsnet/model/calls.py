"""The table of calls: who gets one, from which layers, and why not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.model.embedder import LayerValues
from omicsnet.model.guards import Judgement
from omicsnet.model.routes import Assigner
from omicsnet.stats.arrays import Bools, Floats

_IDLE = "says nothing about these subtypes: it held only noise in training"
_COHORT_REMEDY = "If it is the same disease, give platform=other, or choose other layers=."


def calls_table(
    patients: pd.Index,
    subtypes: Sequence[str],
    probabilities: Floats,
    *,
    subtype: object,
    confidence: object,
    layers: object,
    source: object,
    reason: object = "",
) -> pd.DataFrame:
    """Put the columns in their fixed order. Each is one value, or one for every patient."""
    return pd.DataFrame(
        {"subtype": subtype, "confidence": confidence, "layers": layers}
        | {f"p_{name}": probabilities[:, i] for i, name in enumerate(subtypes)}
        | {"source": source, "reason": reason},
        index=patients.rename("sample"),
    )


@dataclass(frozen=True)
class Guarded:
    """What the guards decided. The tables are patients by layers."""

    coverage: pd.DataFrame
    usable: pd.DataFrame
    reasons: pd.DataFrame
    # By patient.
    withheld: pd.Series
    of_file: pd.Series

    def explanations(self, called: Bools, no_route: Bools, needs: str = "") -> pd.Series:
        """Return each patient's `reason`. `needs` names the layers that the classifiers read."""
        explanations, layers = [], list(self.usable)
        rows = zip(self.usable.to_numpy(), self.reasons.to_numpy(), strict=True)
        for row, (kept, causes) in enumerate(rows):
            sentences = [
                f"{name} {cause}{'; it was set aside' if called[row] and not used else ''}."
                for name, cause, used in zip(layers, causes, kept, strict=True)
                if isinstance(cause, str) and cause
            ]
            if no_route[row] and kept.any():
                sentences.append(
                    f"The model's classifiers need {needs} (train with more classifier.inputs)."
                )
            elif no_route[row] and not sentences:
                sentences.append(f"The patient has none of the layers used: {', '.join(layers)}.")
            explanations.append(" ".join([*sentences, self.of_file.iloc[row]]).strip())
        return pd.Series(explanations, self.usable.index, dtype=object)


def guard(
    assigner: Assigner, judged: Mapping[str, Judgement], patients: pd.Index, *, withhold: bool
) -> Guarded:
    """Choose each patient's sound layers.

    A layer with low coverage is set aside. So are layers unlike the training data, if more pass
    than fail of those that show the tissue. If not, or if any layer is on another scale, the call
    is withheld. It is also where the only layers left are ones that the model makes no use of.
    A file that is unlike the training data loses its calls, but no probability changes.
    """
    coverage, fault, reasons, passes = (
        pd.DataFrame({name: each.patients[column] for name, each in judged.items()}, patients)
        for column in ("coverage", "fault", "reason", "passes")
    )
    covered = fault.notna() & (fault != "coverage")
    usable = fault == "" if withhold else covered
    withheld = ~usable.drop(columns=assigner.idle_layers, errors="ignore").any(axis=1)
    for name in set(assigner.idle_layers) & set(judged):
        reasons.loc[withheld & usable[name], name] = _IDLE
    if withhold:
        telling = [name for name in judged if assigner.profiles[name].shows_tissue]
        unlike, passed = covered & ~usable, passes[telling].eq(True).sum(axis=1)
        withheld |= unlike.any(axis=1) & (unlike[telling].sum(axis=1) >= passed)
        withheld |= (fault == "scale").any(axis=1)
    # A withheld call keeps its probabilities, from whatever the patient has.
    usable = usable.mask(withheld, coverage > 0, axis=0).astype(bool)
    of_file = _cohort_reasons(judged, covered.drop(columns=assigner.idle_layers, errors="ignore"))
    if withhold:
        withheld |= of_file != ""
    return Guarded(coverage, usable, reasons, withheld, of_file)


def make_calls(
    assigner: Assigner, subtypes: Sequence[str], values: LayerValues, guarded: Guarded
) -> pd.DataFrame:
    """Call each patient from their sound layers."""
    probabilities, layers = assigner.probabilities(values, guarded.usable)
    needs = "; or ".join("+".join(route.layers) for route in assigner.routes)
    return calls_from(probabilities, layers, subtypes, guarded, needs)


def calls_from(
    probabilities: Floats,
    layers: Sequence[str],
    subtypes: Sequence[str],
    guarded: Guarded,
    needs: str = "",
) -> pd.DataFrame:
    """Call the likeliest subtype, unless the guards withhold it."""
    no_route, patients = np.isnan(probabilities[:, 0]), guarded.usable.index
    called = ~guarded.withheld.to_numpy() & ~no_route
    best = np.nan_to_num(probabilities).argmax(axis=1)
    table = calls_table(
        patients,
        subtypes,
        probabilities,
        subtype=pd.Series(np.array(subtypes, dtype=object)[best], patients).where(called),
        confidence=np.where(called, probabilities.max(axis=1), np.nan),
        layers=layers,
        source=np.where(called, "predicted", "withheld"),
        reason=guarded.explanations(called, no_route, needs),
    )
    return table.join(guarded.coverage.add_prefix("coverage_"))


def _cohort_reasons(judged: Mapping[str, Judgement], covered: pd.DataFrame) -> pd.Series:
    """Say, for each patient whom it concerns, in which layers the file is unlike training.

    A layer that most patients have speaks for the whole file, and any other for those who have it.
    """
    reasons = pd.Series("", covered.index, dtype=object)
    for name, has in covered.items():
        if fault := judged[name].cohort:
            sentence = f"The file as a whole is unlike the training data in {name}: {fault}. "
            reasons[has | (has.mean() > 0.5)] += sentence
    return reasons.mask(reasons != "", reasons + _COHORT_REMEDY)


def shown(calls: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """Apply users' names, given by subtype in the order in which to show them."""
    if not names:
        return calls
    renamed = {
        f"p_{subtype}": f"p_{name}" for subtype, name in names.items() if f"p_{subtype}" in calls
    }
    in_order = iter(renamed)
    columns = [next(in_order) if column in renamed else column for column in calls]
    named = {
        n: calls[n].map(lambda own: names.get(own, own))
        for n in ("subtype", "parent_subtype")
        if n in calls
    }
    return calls[columns].rename(columns=renamed).assign(**named)
