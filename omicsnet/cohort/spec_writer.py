"""`check write=`: a cohort.yaml that states what reading had to work out."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from omicsnet.cohort.spec import ClinicalSpec, CohortSpec, dump_spec
from omicsnet.cohort.survey import Survey
from omicsnet.errors import InputError

_EXAMPLES = """
# include:            # patients must meet every condition
#   stage: [I, II]
#   age: {min: 18}
# exclude: [ID1, ID2]
"""


def write_spec(survey: Survey, target: Path) -> None:
    """Write a new cohort.yaml, with the open questions as comments."""
    if survey.inputs.memory and not survey.inputs.container:
        raise InputError("Tables in memory have no files for a cohort.yaml to name.")
    questions = [line for doubt in survey.doubts for line in doubt.message.splitlines()]
    text = dump_spec(_restated(survey, target.absolute().parent)) + _EXAMPLES
    text += "".join(f"\n# {line}" for line in questions) + "\n" * bool(questions)
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{target} exists already. Name a new file.") from None
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from error


def _restated(survey: Survey, folder: Path) -> CohortSpec:
    inputs, cohort = survey.inputs, survey.cohort
    spec = inputs.spec

    def moved(name: str) -> str:
        path = inputs.container or inputs.path(name)
        return Path(os.path.relpath(path.parent.resolve(), folder.resolve()), path.name).as_posix()

    def listed(entries: list[str]) -> list[str]:
        return [moved(entry) if inputs.is_list(entry) else entry for entry in entries]

    layers = {}
    for name, reading in survey.readings.items():
        layer, doubted = reading.spec, {doubt.topic for doubt in reading.doubts}
        # A conversion, as of percentages, happens only while the scale is left unstated.
        settled = not reading.converted and "scale" not in doubted
        layers[name] = replace(
            layer,
            file=[moved(file) for file in layer.file],
            kind=None if "kind" in doubted else reading.layer.kind,
            scale=reading.layer.scale if settled else layer.scale,
            sheet=layer.file[0] if inputs.container else layer.sheet,
            feature_map=layer.feature_map and moved(layer.feature_map),
            panels=layer.panels and moved(layer.panels),
            sequenced=layer.sequenced and moved(layer.sequenced),
        )
    clinical = spec.clinical or ClinicalSpec()
    roles: dict[str, Any] = {role: list(names) for role, names in asdict(cohort.roles).items()}
    clinical = replace(clinical, file=[moved(file) for file in clinical.file], **roles)
    readings = survey.readings
    tables = {n: layer for n, layer in layers.items() if readings[n].spec.file != spec.segments}
    return replace(
        spec,
        name=cohort.name,
        # Without a layer that names a file, the folder would be searched for more.
        layers=tables or layers,
        clinical=clinical if clinical.file else None,
        samples=spec.samples and moved(spec.samples),
        segments=[moved(file) for file in spec.segments if tables],
        include={
            n: listed(v) if n == "sample" and isinstance(v, list) else v
            for n, v in spec.include.items()
        },
        exclude=listed(spec.exclude),
    )
