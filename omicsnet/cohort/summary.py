"""What `check` finds out about a cohort or a single file."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from omicsnet.cohort.checks import Finding, inspect_cohort, missing_by_patient
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.display import Section, Shown
from omicsnet.cohort.layers.build import Reading
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.references import References
from omicsnet.cohort.spec_writer import write_spec
from omicsnet.cohort.survey import Survey, survey_cohort, survey_of

_TREATMENTS = {"counts": "log2(counts per million + 1)", "linear": "log2(x + 1)"}


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Shown):
    """What was read from a cohort, and what looks wrong."""

    survey: Survey
    findings: tuple[Finding, ...]
    untested_for_swaps: tuple[str, ...]

    def sections(self) -> Iterator[Section]:
        unsettled = [
            name
            for name, reading in self.survey.readings.items()
            if any(doubt.topic in ("kind", "scale") for doubt in reading.doubts)
        ]
        yield from self.survey.cohort.sections(unsettled)
        yield from self.remarks()

    def remarks(self) -> Iterator[Section]:
        """Yield the notes, the problems and the findings, where there are any."""
        cohort = self.survey.cohort
        findings = [finding.message for finding in self.findings] or ["None."] * bool(cohort.layers)
        if len(cohort.layers) > 1 and self.untested_for_swaps:
            untested = ", ".join(self.untested_for_swaps)
            findings.append(f"Not tested for swaps, for want of shared signal: {untested}.")
        sections = (
            Section("Notes", items=cohort.notes),
            Section("To settle before training", items=[d.message for d in self.survey.doubts]),
            Section("Findings", items=findings),
        )
        yield from (section for section in sections if section.items)

    def as_dict(self) -> dict[str, Any]:
        """Return everything in types that JSON has."""
        cohort = self.survey.cohort
        presence = cohort.presence.astype(int)
        return {
            "name": cohort.name,
            "patients": len(cohort.patients),
            "complete_patients": len(cohort.complete_patients),
            "layers": {name: self._layer(self.survey.readings[name]) for name in cohort.layers},
            "overlap": (presence.T @ presence).to_dict() if cohort.layers else {},
            "clinical": self._clinical(),
            "attrition": [{"step": step, "patients": count} for step, count in cohort.attrition],
            "notes": list(cohort.notes),
            "unread": self.survey.unread,
            "problems": [doubt.message for doubt in self.survey.doubts],
            "findings": [asdict(finding) for finding in self.findings],
            "untested_for_swaps": list(self.untested_for_swaps),
        }

    def _layer(self, reading: Reading) -> dict[str, Any]:
        layer = self.survey.cohort.layers[reading.layer.name]
        doubted = {doubt.topic for doubt in reading.doubts}
        return {
            "source": layer.source,
            "format": reading.format,
            "features": reading.features,
            "samples": reading.samples,
            "kind": None if "kind" in doubted else layer.kind,
            "scale": None if "scale" in doubted else layer.scale,
            "scale_declared": layer.scale_declared,
            "analysed_as": None if "scale" in doubted else _TREATMENTS.get(layer.scale, "read"),
            "features_kept": layer.values.shape[1],
            "patients": len(layer.patients),
            "missing": float(missing_by_patient(layer).mean()),
            "first_features": layer.values.columns[:3].tolist(),
            "first_patients": layer.patients[:3].tolist(),
            "notes": list(layer.notes),
        }

    def _clinical(self) -> dict[str, Any] | None:
        cohort = self.survey.cohort
        if not len(cohort.clinical):
            return None
        return {
            "patients": len(cohort.clinical),
            "patients_with_a_layer": int(cohort.clinical.index.isin(cohort.patients).sum()),
            "missing": cohort.clinical.isna().mean().to_dict(),
            "endpoints": {
                name: {
                    "patients": len(table),
                    "events": int(table["event"].sum()),
                    "longest_days": float(table["time"].max()) if len(table) else None,
                }
                for name, table in cohort.endpoints.items()
            },
            "roles": asdict(cohort.roles),
        }

    def write_spec(self, path: str | Path) -> None:
        """Write a cohort.yaml that repeats this reading, with each open question as a comment."""
        write_spec(self.survey, user_path(path))


def check(cohort: Any, *, reference: str | Path | None = None) -> Summary:
    """Read a cohort or a single file, and report what was read, how, and what looks wrong.

    Whatever would stop `train` without stopping the reading is listed, not raised.
    """
    references = References(Path(reference) if reference else None)
    survey = survey_of(cohort) if isinstance(cohort, Cohort) else survey_cohort(cohort, references)
    findings, untested = inspect_cohort(survey.cohort)
    return Summary(survey, findings, tuple(untested))
