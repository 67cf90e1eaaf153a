"""Ready cohorts from UCSC Xena's TCGA hub and from cBioPortal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omicsnet.cohort.fetch import xena
from omicsnet.cohort.fetch.archives import unpack
from omicsnet.cohort.fetch.download import AbsentError, Downloader
from omicsnet.cohort.fetch.panels import add_panels
from omicsnet.cohort.formats import cbioportal
from omicsnet.cohort.paths import new_folder
from omicsnet.cohort.spec import dump_spec
from omicsnet.cohort.tables import open_sheet
from omicsnet.errors import InputError

_CBIOPORTAL = "https://datahub.assets.cbioportal.org"
_TCGA_TERMS = (
    "TCGA's open-access data are free to use. Acknowledge the TCGA Research Network and UCSC Xena, "
    "and make no attempt to identify a participant."
)
_CBIOPORTAL_TERMS = (
    "cBioPortal's studies are under the ODC Open Database License 1.0, unless the study's own "
    "LICENSE file says otherwise. Cite the study and cBioPortal."
)


@dataclass(frozen=True)
class Fetched:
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
        added, lacking = add_panels(downloader, spec, folder)
    return Fetched(Path(out), (_CBIOPORTAL_TERMS, *notes, *added, *lacking), ready=not lacking)
