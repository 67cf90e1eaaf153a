"""The gene lists of the panels that a cBioPortal study names but does not include."""

import json
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from omicsnet.cohort.fetch.download import Downloader
from omicsnet.cohort.formats import cbioportal
from omicsnet.cohort.spec import CohortSpec
from omicsnet.errors import InputError
from omicsnet.wording import counted, listed

# The files are in Git LFS, so raw.githubusercontent.com would serve only pointers to them.
_DATAHUB = (
    "https://media.githubusercontent.com/media/cBioPortal/datahub/master/reference_data/gene_panels"
)
_PORTAL = "https://www.cbioportal.org/api/gene-panels"


def add_panels(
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
