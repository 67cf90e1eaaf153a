"""Download a public cohort or the reference sets. No other command uses the network.

usage: omicsnet fetch tcga projects=[LUAD,LUSC] out=DIR [layers=[mrna,mirna]]
       omicsnet fetch cbioportal study=brca_metabric out=DIR
       omicsnet fetch reference out=DIR [sets=[hallmark,genes]]

  layers  mrna, mirna, methylation, rppa, cnv, mutation; default all
  sets    genes, hallmark, reactome, estimate, til10, intogen, illumina450k; default all
  cache   where downloads are kept; default your user's cache folder
  mirror  an address to use in place of every source's scheme and host
"""

from omicsnet.cli.arguments import parse_arguments
from omicsnet.errors import InputError
from omicsnet.settings.fetch import FetchSettings

_KEYS = {"tcga": ("projects", "layers"), "cbioportal": ("study",), "reference": ("sets",)}


def run(arguments: list[str]) -> None:
    options = parse_arguments(FetchSettings, arguments, positional=("source",))
    for source, keys in _KEYS.items():
        for key in keys:
            if source != options.source and getattr(options, key) is not None:
                raise InputError(
                    f"{key}= belongs to `fetch {source}`, not `fetch {options.source}`."
                )

    from omicsnet.cohort.fetch.cohorts import fetch_cbioportal, fetch_tcga
    from omicsnet.cohort.fetch.sets import fetch_references

    out, cache, mirror = options.out, options.cache, options.mirror
    if options.source == "tcga":
        projects = options.projects or []
        fetched = fetch_tcga(projects, out, layers=options.layers, cache=cache, mirror=mirror)
    elif options.source == "cbioportal":
        fetched = fetch_cbioportal(options.study or "", out, cache=cache, mirror=mirror)
    else:
        fetched = fetch_references(out, sets=options.sets, cache=cache, mirror=mirror)
    key = "reference" if options.source == "reference" else "cohort"
    state = "Ready:" if fetched.ready else "Not ready: add what is named above, then"
    print(*fetched.notes, f"{state} use {key}={fetched.folder}", sep="\n")
