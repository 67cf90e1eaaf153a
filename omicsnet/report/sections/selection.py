"""Subtypes whose features were chosen by survival: the evidence that does not reuse that choice."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from omicsnet.evaluate.outcomes import AssignedSurvival, Control, Selection
from omicsnet.report.blocks import Block, Plot, Table, Text
from omicsnet.report.palette import Palette, other_colours
from omicsnet.report.sections.survival import curve_rows, draw_curves, group_rows
from omicsnet.wording import counted, heading, words

_CONTROL_FIELDS = ("layer", "k", "p", "optimistic_p", "agreement", "auc")


def _controls(controls: Mapping[str, Control]) -> Iterator[Block]:
    for layer, control in controls.items():
        groups = {"Discovery patients": control.discovery, "Assigned patients": control.assigned}
        if panels := {title: found for title, found in groups.items() if found and found.curves}:
            # The control's groups are not the run's subtypes, and must not look like them.
            names = dict.fromkeys(name for found in panels.values() for name in found.curves)
            palette = Palette(
                {n: f"Group {i + 1}" for i, n in enumerate(names)}, other_colours(names)
            )
            title = f"Control: raw {words(layer)} features"
            caption = "The same screen and clustering, with no autoencoder."
            yield Plot(f"control_{layer}", title, caption, partial(draw_curves, panels, palette))
    rows = pd.DataFrame({f: getattr(c, f) for f in _CONTROL_FIELDS} for c in controls.values())
    caption = "Agreement is the adjusted Rand index with the run's subtypes."
    yield Table("controls", "Controls on raw features", rows, caption)
    features = pd.concat({n: c.features for n, c in controls.items()}, names=["layer", "feature"])
    yield Table("control_features", "Features that passed in the controls", features.reset_index())


def selection_blocks(selection: Selection, palette: Palette) -> Iterator[Block]:
    yield Text("Allowing for the screen", "heading")
    yield Text(palette.in_text(" ".join(selection.sentences)))
    if held := selection.held_out:
        figures = {
            "patients": held.patients,
            "events": held.events,
            "hazard_ratio": held.hazard_ratio,
            "lower": held.lower,
            "upper": held.upper,
            "concordance": held.concordance,
        }
        if gain := held.over_covariates:
            figures |= {"covariates_alone": gain.baseline, "with_subtypes": gain.with_subtypes}
        caption = f"{counted(held.patients, 'patient')} assigned by refits that never saw them."
        yield Table("held_out_survival", "Held out", pd.DataFrame([figures]), caption, "open")
    rows = selection.contribution.reset_index(names="layer")
    caption = "Share is each layer's part of the spread between the subtypes."
    yield Table("selected_codes", "Codes selected from each layer", rows, caption, "open")
    if len(selection.independence):
        rows = selection.independence.reset_index(names="variable")
        yield Table("independence", "Independence from clinical variables", rows, show="open")
    if selection.controls:
        yield from _controls(selection.controls)


def assigned_survival_blocks(assigned: AssignedSurvival, palette: Palette) -> Iterator[Block]:
    yield Text("Patients outside discovery", "heading")
    yield Text(palette.in_text(" ".join(assigned.sentences)))
    results = {name: result for name, result in assigned.by_input.items() if result.curves}
    if not results:
        return
    panels = {"Any layers" if n == "all" else f"{heading(n)} alone": r for n, r in results.items()}
    title, caption = "Survival of assigned patients", "By the layers that they were assigned from."
    yield Plot("kaplan_meier_assigned", title, caption, partial(draw_curves, panels, palette))
    yield Table(
        "survival_assigned", title, group_rows(results, "input", palette), "Medians are in days."
    )
    rows = curve_rows({name: result.curves for name, result in results.items()}, "input")
    yield Table("kaplan_meier_assigned", f"{title}: curves", rows, show="file")
