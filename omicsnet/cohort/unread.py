"""What lies in a cohort's folder and was not read, with the reason."""

from collections.abc import Collection, Iterator
from pathlib import Path

from omicsnet.cohort.cells import examples
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.naming import is_document, is_hidden, names_clinical

_DOCUMENT = "It is not a table."
_SHOWN = 30


def unread_files(inputs: Inputs) -> dict[str, str]:
    """Return a reason for each such file, and for each sub-folder in which nothing was read."""
    if not inputs.whole_folder:
        return {}
    root = inputs.root.resolve()
    named = [*inputs.spec.segments, *inputs.consulted]
    paths = [*inputs.opened(inputs.spec.layers.values()), *inputs.expand(named)]
    # A link is known by its own place, not by its target's.
    used = {(path := inputs.path(name)).parent.resolve() / path.name for name in paths}
    entered = {folder for path in used for folder in path.parents}
    reasons = {}
    for path in _unused(root, used, entered):
        name = path.relative_to(root).as_posix() + "/" * path.is_dir()
        # A format that chooses among its own files has said why.
        said = (note for note in inputs.notes if f" {name}" in note)
        reasons[name] = next(said, None) or _reason(path, inputs)
    return reasons


def _unused(folder: Path, used: Collection[Path], entered: Collection[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path in entered:
            yield from _unused(path, used, entered)
        elif path not in used and path.resolve() not in entered and not is_hidden(path):
            yield path


def _reason(path: Path, inputs: Inputs) -> str:
    if path.is_dir():
        return "Sub-folders are read only where cohort.yaml names their files."
    if is_document(path):
        return _DOCUMENT
    if names_clinical(path.name):
        read = inputs.spec.clinical.file if inputs.spec.clinical else []
        name = path.relative_to(inputs.root.resolve()).as_posix()
        files = f"[{', '.join([*read, name])}]" if read else name
        line = f"`file: {files}` under `clinical:`" if read else f"`clinical: {files}`"
        return f"To read it, write {line} in cohort.yaml."
    return (
        "No layer goes by such a name. To read a table, list it beside the other layers in "
        "cohort.yaml, which `omicsnet check write=cohort.yaml` drafts."
    )


def unread_notes(reasons: dict[str, str], said: Collection[str] = ()) -> list[str]:
    """Return a sentence for each reason that has not been `said`."""
    grouped: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if reason not in said:
            grouped.setdefault(reason, []).append(name)
    documents = grouped.pop(_DOCUMENT, None)
    notes = [f"Not read: {_listed(names)}. {reason}" for reason, names in grouped.items()]
    return notes + (
        [f"Other files, which are not tables: {_listed(documents)}."] if documents else []
    )


def _listed(names: list[str]) -> str:
    return examples(names, _SHOWN) + (f" ({len(names):,} in all)" if len(names) > _SHOWN else "")
