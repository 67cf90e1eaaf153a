"""Ready cohorts from UCSC Xena's TCGA hub and from cBioPortal."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from omicsnet.cohort.fetch import xena
from omicsnet.cohort.fetch.download import AbsentError, Downloader, unpack
from omicsnet.cohort.formats import cbioportal
from omicsnet.cohort.paths import new_folder
from omicsnet.cohort.spec import CohortSpec, dump_spec
from omicsnet.cohort.tables import open_sheet
from omicsnet.errors import InputError
from omicsnet.wording import counted, listed

_CBIOPORTAL = "https://datahub.assets.cbioportal.org"
_TCGA_TERMS = (
    "TCGA's open-access data are free to use. Acknowledge the TCGA Research Network and UCSC Xena, "
    "and make no attempt to identify a participant."
)
_CBIOPORTAL_TERMS = (
    "cBioPortal's studies are under the ODC Open Database License 1.0, unless the study's own "
    "LICENSE file says otherwise. Cite the study and cBioPortal."
)
# The files are in Git LFS, so raw.githubusercontent.com would serve only pointers to them.
_DATAHUB = (
    "https://media.githubusercontent.com/media/cBioPortal/datahub/master/reference_data/gene_panels"
)
_PORTAL = "https://www.cbioportal.org/api/gene-panels"


@dataclass(frozen=True)
class Fetched:
    """The folder that a download filled."""

    folder: Path
    # The terms of use, and whatever could not be had.
    notes: tuple[str, ...]
    # False where the folder cannot be read whole until the user adds what the notes name.
    ready: bool = True


def fetch_tcga(
    projects: Sequence[str],
    out: str | Path,
    *,
    layers: Sequence[str] | None = None,
    cache: Path | None = None,
    mirror: str | None = None,
) -> Fetched:
    """Build one cohort from TCGA projects, such as LUAD and LUSC."""
    names = [projects] if isinstance(projects, str) else projects
    codes = list(dict.fromkeys(name.upper().removeprefix("TCGA-") for name in names))
    if not codes or not all(re.fullmatch("[A-Z]{2,10}", code) for code in codes):
        raise InputError("projects must be TCGA codes, as in projects=[LUAD,LUSC].")
    if layers is not None and not (layers and set(layers) <= set(xena.LAYERS)):
        raise InputError(f"layers must be among {', '.join(xena.LAYERS)}.")
    kinds = [kind for kind in xena.LAYERS if layers is None or kind in layers]
    with new_folder(out) as folder:
        spec, notes = xena.build_cohort(Downloader(cache, mirror), codes, kinds, folder)
        (folder / "cohort.yaml").write_text(dump_spec(spec), encoding="utf-8")
        (folder / "TERMS.md").write_text(_TCGA_TERMS + "\n", encoding="utf-8")
    return Fetched(Path(out), (_TCGA_TERMS, *notes))


def fetch_cbioportal(
    study: str, out: str | Path, *, cache: Path | None = None, mirror: str | None = None
) -> Fetched:
    """Download a cBioPortal study, such as brca_metabric."""
    if not re.fullmatch(r"\w[\w.-]*", study, re.ASCII):
        raise InputError(f"{study!r} is not a study's identifier, such as brca_metabric.")
    downloader = Downloader(cache, mirror)
    with new_folder(out) as folder:
        try:
            archive = downloader.get(f"{_CBIOPORTAL}/{study}.tar.gz")
        except AbsentError as error:
            raise InputError(f"{error} Check the study's identifier on cbioportal.org.") from error
        unpacked = folder.with_name("unpacked")
        unpacked.mkdir()
        unpack(archive, f"{study}.tar.gz", unpacked)
        roots = [path.parent for path in sorted(unpacked.rglob("meta_study.txt"))]
        if not roots or not cbioportal.recognises(roots[0]):
            raise InputError(f"{study}.tar.gz holds no cBioPortal study. Check the identifier.")
        for path in list(roots[0].iterdir()):
            path.rename(folder / path.name)
        spec, notes = cbioportal.describe_study(folder)
        for layer in spec.layers.values():
            _ = open_sheet(folder / layer.file[0]).head  # Refuses a Git LFS pointer now, not later.
        added, lacking = _add_panels(downloader, spec, folder)
    return Fetched(Path(out), (_CBIOPORTAL_TERMS, *notes, *added, *lacking), ready=not lacking)


def _add_panels(
    downloader: Downloader, spec: CohortSpec, folder: Path
) -> tuple[list[str], list[str]]:
    """Write the lists into the study's folder. Return notes on those found, and on the others."""
    defined = cbioportal.read_panels(folder)
    users: dict[str, list[str]] = {}
    for name, layer in spec.layers.items():
        if layer.panels and layer.kind:
            assigned = cbioportal.read_panel_matrix(folder / layer.panels, layer.kind) or {}
            for panel in sorted(set(assigned.values())):
                users.setdefault(panel, []).append(name)
    added, lacking = [], []
    for panel in (panel for panel in users if not defined.get(panel)):
        path = folder / _file_name(panel.lower())
        while path.exists():
            path = path.with_stem(f"{path.stem}_")
        try:
            url, genes = _find(downloader, panel)
        except InputError as error:
            lacking.append(
                f"The gene panel {panel} could not be fetched. {error} Without its genes, "
                f"{listed(users[panel])} cannot be read. Add {path.name} to the folder, with the "
                f"lines `stable_id: {panel}` and `gene_list: GENE GENE ...`, or choose the other "
                "layers with layers=[...]."
            )
        else:
            lines = (f"stable_id: {panel}", f"description: {url}", "gene_list: " + "\t".join(genes))
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")
            added.append(f"Added the gene panel {panel} ({counted(len(set(genes)), 'gene')}).")
    return added, lacking


def _file_name(panel: str) -> str:
    return f"data_gene_panel_{quote(panel, safe='')}.txt"


def _find(downloader: Downloader, panel: str) -> tuple[str, list[str]]:
    """Return the first address that has this panel, and the genes there."""
    # Not every file is named after its panel (heme400 holds IMPACT-HEME-400), but the portal's
    # API goes by the identifier.
    sources: dict[str, Callable[[Path], tuple[str, list[str]]]] = {
        f"{_DATAHUB}/{_file_name(panel.lower())}": _from_file,
        f"{_DATAHUB}/{_file_name(panel)}": _from_file,
        f"{_PORTAL}/{quote(panel, safe='')}": _from_api,
    }
    causes = []
    for url, read in sources.items():
        try:
            name, genes = read(downloader.get(url))
        except InputError as error:
            causes.append(str(error))
        else:
            if genes and name.lower() == panel.lower():
                return url, genes
            causes.append(f"{url} does not list its genes.")
    raise InputError(f"{causes[0]} {causes[-1]}")


def _from_file(path: Path) -> tuple[str, list[str]]:
    fields = cbioportal.read_fields(path)
    return fields.get("stable_id", ""), fields.get("gene_list", "").split()


def _from_api(path: Path) -> tuple[str, list[str]]:
    try:
        answer = json.loads(path.read_bytes())
        return answer["genePanelId"], [gene["hugoGeneSymbol"] for gene in answer["genes"]]
    except (ValueError, KeyError, TypeError):
        return "", []
