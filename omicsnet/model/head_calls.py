"""The table of a head's predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.heads.outputs import ClassOutput, RiskOutput
from omicsnet.model.calls import Guarded
from omicsnet.model.embedder import Embedder, LayerValues
from omicsnet.model.head import Head
from omicsnet.model.routes import Assigner
from omicsnet.stats.arrays import Floats
from omicsnet.wording import listed

# The table of predictions, and by rival its own for the same patients.
Calls = tuple[pd.DataFrame, dict[str, pd.DataFrame]]


def at_times(head: Head | None, times: list[float] | None) -> Head | None:
    """Return the head with `times` in place of its own."""
    if times is None:
        return head
    if head is None or not isinstance(head.output, RiskOutput):
        raise InputError("times is read by a model of an endpoint, and this is none. Leave it out.")
    check_times(times, head.output.days[-1])
    return replace(head, output=replace(head.output, times=tuple(times)))


def check_times(times: list[float], longest: float) -> None:
    """Refuse a time that no training patient was followed for."""
    if max(times) > longest:
        raise InputError(
            f"times asks for survival at day {max(times):g}, but the training patients were "
            f"followed for at most {longest:,.0f} days. Give earlier days."
        )


def guarded_calls(
    head: Head,
    assigner: Assigner,
    cohort: Cohort,
    values: LayerValues,
    guarded: Guarded,
) -> Calls:
    """Predict from each patient's sound layers, as `make_calls` does."""
    assert assigner.embedder is not None
    if absent := [name for name in head.design.names if name not in cohort.clinical]:
        raise InputError(
            f"The model was trained with the covariates {listed(head.design.names)}, but "
            f"{cohort.name} has no clinical column {listed(absent, 'or')}. Add it to the clinical "
            "table, with empty cells where it is unknown, or train without covariates=."
        )
    filled = {name: assigner.filled(name, values[name]) for name in guarded.usable}
    table, rivals, served = _predict(head, assigner.embedder, cohort, filled, guarded.usable)
    called = served & ~guarded.withheld
    # A withheld call keeps its probabilities. A risk or a number would pass for a prediction.
    kept = head.output.columns[2:] if isinstance(head.output, ClassOutput) else []
    table.loc[~called, [name for name in head.output.columns if name not in kept]] = np.nan
    reasons = guarded.explanations(called.to_numpy(), ~served.to_numpy()) + (" " + table["reason"])
    table = table.assign(
        source=np.where(called, "predicted", "withheld"), reason=reasons.str.strip()
    )
    return table.join(guarded.coverage.add_prefix("coverage_")), rivals


def unguarded_calls(head: Head, embedder: Embedder, cohort: Cohort, patients: pd.Index) -> Calls:
    """Predict from every layer that these patients have. They come from the training cohort."""
    patients = patients.rename("sample")
    values, coverage = {}, pd.DataFrame(index=patients)
    for name, transform in embedder.transforms.items():
        analysed = cohort.layers[name].analysed
        values[name] = analysed.loc[analysed.index.isin(patients), list(transform.features)]
        coverage[name] = values[name].notna().mean(axis=1)
    table, rivals, served = _predict(head, embedder, cohort, values, coverage > 0)
    table.loc[~served, ["source", "reason"]] = "withheld", "The model reads none of their layers."
    return table.join(coverage.add_prefix("coverage_")), rivals


def _predict(
    head: Head, embedder: Embedder, cohort: Cohort, values: LayerValues, usable: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame], pd.Series]:
    usable = usable.reindex(columns=list(embedder.transforms), fill_value=False)
    served, clinical = usable.any(axis=1), cohort.clinical.reindex(usable.index)
    table, rivals = pd.DataFrame(columns=head.output.columns, dtype=float), {}
    if len(present := usable[served]):
        x = head.inputs(embedder, values, present, clinical)
        table = head.output.table(head(x, present.to_numpy())).set_axis(present.index)
        for name, rival in head.rivals.items():
            if rival.design is None or set(rival.design.names) <= set(clinical):
                own = x if rival.design is None else rival.design(clinical[served])
                # Patients with the same covariates must tie, whatever a product's rounding.
                scores = _as_prediction(head, rival.linear(own).round(10), present.index)
                rivals[name] = scores[present[rival.layer]] if rival.layer else scores
    table = table.reindex(usable.index).assign(
        layers=[",".join(usable.columns[has]) for has in usable.to_numpy()],
        source="predicted",
        reason=head.design.remarks(clinical),
    )
    return table.rename_axis("sample"), rivals, served


def _as_prediction(head: Head, scores: Floats, patients: pd.Index) -> pd.DataFrame:
    """A rival is scored by its calls or its ranking, so its scores need no calibration."""
    if isinstance(head.output, ClassOutput):
        return head.output.table(scores).set_axis(patients)[["subtype"]]
    return pd.DataFrame(scores, patients, head.output.columns[: scores.shape[1]])
