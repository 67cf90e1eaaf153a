"""A cBioPortal study folder, whose meta files say what each data file is."""

import re
from dataclasses import replace
from itertools import compress
from pathlib import Path

from omicsnet.cohort.cells import find_column, key
from omicsnet.cohort.data import Kind
from omicsnet.cohort.formats.seg import named_genome
from omicsnet.cohort.identifiers import choose_samples
from omicsnet.cohort.scales import Scale
from omicsnet.cohort.spec import ClinicalSpec, CohortSpec, LayerSpec
from omicsnet.cohort.tables import open_sheet, read_columns
from omicsnet.cohort.tables.files import open_text
from omicsnet.wording import counted

_KINDS: dict[str, Kind] = {
    "MRNA_EXPRESSION": "mrna",
    "METHYLATION": "methylation",
    "PROTEIN_LEVEL": "protein",
    "COPY_NUMBER_ALTERATION": "cnv",
    "MUTATION_EXTENDED": "mutation",
}
_SCALES: dict[str, Scale] = {"Z-SCORE": "log", "LOG2-VALUE": "log"}
# The identifiers that cBioPortal allows for profiles of calls, which head its panel matrix.
_PROFILES = {"mutation": ("mutations",), "cnv": ("gistic", "cna", "cna_rae", "cna_consensus")}
_WHOLE_EXOME = r"(?i)(w[xeg]s\W?)+"
_FEATURE_COLUMNS = (
    *("hugo_symbol", "entrez_gene_id", "cytoband"),
    *("composite_element_ref", "entity_stable_id"),
)
# What a profile may hold in place of the tumours' measurements, worst first: the words for it,
# the datatype that declares it, and the file names that give it away. A z-score's name counts for
# more than its datatype, since some studies declare their plain log values as Z-SCORE.
_DRAWBACKS = (
    ("normal samples", None, r"(?<!ref_)(?<![a-z])normals?(?![a-z])"),
    ("outlier calls", "DISCRETE", "outlier"),
    ("phosphosites", None, "phospho"),
    ("z-scores", None, "z_?score"),
    ("declared as z-scores", "Z-SCORE", None),
)


def recognises(folder: Path) -> bool:
    """Say whether a folder is a cBioPortal study."""
    return any("data_filename" in meta for meta in _metas(folder))


def read_fields(path: Path) -> dict[str, str]:
    """Read the `name: value` lines of a meta file or a case list."""
    with open_text(path) as (lines, _):
        pairs = [line.partition(":") for line in lines]
    return {name.strip(): value.strip() for name, _, value in pairs}


def read_panel_matrix(path: Path, kind: Kind) -> dict[str, str] | None:
    """Return each sample's gene panel for this kind of layer; None if no column gives them."""
    sheet = open_sheet(path)
    wanted = {"sample": ("sample_id", "sample"), "panel": (*_PROFILES.get(kind, ()), "panel")}
    if any(find_column(sheet.header.cells, names) is None for names in wanted.values()):
        return None
    table = read_columns(sheet, **wanted).dropna()
    return dict(table[~table["panel"].str.fullmatch(_WHOLE_EXOME)].to_numpy())


def panel_files(folder: Path) -> list[Path]:
    """Return the study's files about gene panels."""
    return [path for path in sorted(folder.glob("*gene_panel*.txt")) if path.is_file()]


def read_panels(folder: Path) -> dict[str, list[str]]:
    """Return the genes of each panel that a folder defines."""
    files = map(read_fields, panel_files(folder))
    return {f.get("stable_id", ""): f["gene_list"].split() for f in files if "gene_list" in f}


def _metas(folder: Path) -> list[dict[str, str]]:
    return [read_fields(path) for path in sorted(folder.glob("meta*.txt")) if path.is_file()]


def describe_study(folder: Path) -> tuple[CohortSpec, list[str]]:
    """Take one profile of each kind, and say why each other file is not read."""
    listed = [meta for meta in _metas(folder) if "data_filename" in meta]
    metas = [meta for meta in listed if (folder / meta["data_filename"]).is_file()]
    absent = [meta["data_filename"] for meta in listed if meta not in metas]
    files = {meta.get("datatype"): meta["data_filename"] for meta in metas}
    segments = [meta for meta in metas if meta.get("datatype") == "SEG"]
    profiles = [meta for meta in metas if meta not in segments and _kind(meta)]
    layers: dict[str, LayerSpec] = {}
    notes = []
    for kind in dict.fromkeys(filter(None, map(_kind, profiles))):
        meta, said = _choose(folder, kind, [meta for meta in profiles if _kind(meta) == kind])
        notes += said
        datatype, panels = meta.get("datatype", ""), files.get("GENE_PANEL_MATRIX")
        calls = kind == "mutation" or datatype.startswith("DISCRETE")
        if not (panels and calls and read_panel_matrix(folder / panels, kind)):
            panels = None
        layers[kind] = LayerSpec(
            [meta["data_filename"]], kind, _SCALES.get(datatype), "features_in_rows", panels=panels
        )
    sequenced = Path("case_lists", "cases_sequenced.txt")
    if "mutation" in layers and (folder / sequenced).is_file():
        layers["mutation"] = replace(layers["mutation"], sequenced=str(sequenced))
    tables = [files[n] for n in ("PATIENT_ATTRIBUTES", "SAMPLE_ATTRIBUTES") if n in files]
    used = (*tables, files.get("GENE_PANEL_MATRIX"))
    others = [meta["data_filename"] for meta in metas if meta not in (*profiles, *segments[:1])]
    if unread := [name for name in others if name not in used]:
        notes.append(f"Not read, as no layer or table takes their data: {', '.join(unread)}.")
    if absent:
        notes.append(f"Listed but absent: {', '.join(absent)}.")
    spec = CohortSpec(
        layers=layers,
        clinical=ClinicalSpec(tables) if tables else None,
        samples=files.get("SAMPLE_ATTRIBUTES"),
        segments=[meta["data_filename"] for meta in segments[:1]],
        genome=named_genome(segments[0].get("reference_genome_id", "")) if segments else None,
    )
    return spec, notes


def _kind(meta: dict[str, str]) -> Kind | None:
    alteration, name = meta.get("genetic_alteration_type", ""), meta["data_filename"].lower()
    if alteration == "GENERIC_ASSAY" and meta.get("generic_assay_type") == "METHYLATION":
        return "methylation"
    kind = _KINDS.get(alteration)
    if kind == "mrna" and "mirna" in name and "mrna" not in name:
        return "mirna"
    return "rppa" if kind == "protein" and "rppa" in name else kind


def _choose(
    folder: Path, kind: Kind, metas: list[dict[str, str]]
) -> tuple[dict[str, str], list[str]]:
    """Return the profile with the least drawback and then the most patients, and notes on it."""
    least = min(map(_drawbacks, metas))
    rivals = {meta["data_filename"]: meta for meta in metas if _drawbacks(meta) == least}
    # A list of mutations has no column for each sample.
    countable = len(rivals) > 1 and kind != "mutation"
    patients = {name: _patients(folder, meta) if countable else 0 for name, meta in rivals.items()}
    # Among equals, sequencing goes before arrays, and the larger file has more features.
    best = max(rivals, key=lambda n: (patients[n], "seq" in n.lower(), (folder / n).stat().st_size))

    def described(meta: dict[str, str]) -> str:
        name = meta["data_filename"]
        facts = [counted(patients[name], "patient")] if patients.get(name) else []
        facts += [words for words, _, _ in compress(_DRAWBACKS, _drawbacks(meta))][:1]
        return f"{name} ({', '.join(facts)})" if facts else name

    others = [described(meta) for meta in metas if meta is not rivals[best]]
    if not others and not any(compress(_DRAWBACKS, least)):
        return rivals[best], []
    passed_over = f" Not read: {', '.join(others)}." if others else ""
    return rivals[best], [f"Took {kind} from {described(rivals[best])}.{passed_over}"]


def _drawbacks(meta: dict[str, str]) -> tuple[bool, ...]:
    name, datatype = meta["data_filename"].lower(), meta.get("datatype", "")
    is_cnv = _kind(meta) == "cnv"
    found = (
        bool(pattern and re.search(pattern, name)) or (not is_cnv and datatype == declared)
        for _, declared, pattern in _DRAWBACKS
    )
    # Copy number is the one kind whose calls go before its ratios.
    return *found, is_cnv and not datatype.startswith("DISCRETE")


def _patients(folder: Path, meta: dict[str, str]) -> int:
    properties = meta.get("generic_entity_meta_properties", "").split(",")
    features = {*_FEATURE_COLUMNS, *map(key, properties)}
    titles = open_sheet(folder / meta["data_filename"]).header.cells
    return len(choose_samples([title for title in titles if key(title) not in features])[0])
