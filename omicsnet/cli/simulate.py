"""Write a cohort with known subtypes, in the clinical column `true_subtype`.

usage: omicsnet simulate out=DIR [key=value ...]

  out             a new or empty folder
  patients        default 600
  subtypes        default 4; 1 plants none
  seed            default 0
  separation      how far markers shift, in standard deviations of their noise; default 1.5
  hazard_ratio    of the last subtype against the first; default 3
  batch_effect    the spread of the shifts between batches; default 0
  artefact        duplicates, sex, normals, depth, one_layer_batch, arms or dated_batch
  missing_layers  the share of patients who lack some layers; default 0.2
  missing_cells   the share of empty cells in methylation and RPPA; default 0.01
  features        the number in every layer; by default 100 to 1,000, by layer
  layers          such as [mrna,rppa]; default mrna, mirna, methylation, rppa, cnv and mutation
"""

from dataclasses import asdict, dataclass
from pathlib import Path

from omicsnet.cli.arguments import parse_arguments
from omicsnet.settings.ranges import Count
from omicsnet.settings.simulate import SimulateSettings


@dataclass(frozen=True)
class Options(SimulateSettings):
    out: Path
    features: Count | None = None
    layers: list[str] | None = None


def run(arguments: list[str]) -> None:
    options = parse_arguments(Options, arguments, positional=("out",))

    from omicsnet.cohort.simulate import layer_sizes, simulate_cohort
    from omicsnet.cohort.write import write_cohort

    given = {key: value for key, value in asdict(options).items() if value is not None}
    given["features"] = layer_sizes(given.pop("layers", None), options.features)
    out = given.pop("out")
    cohort = simulate_cohort(**given)
    write_cohort(cohort, out)
    print(
        f"Wrote {len(cohort.patients):,} simulated patients to {out}: {', '.join(cohort.layers)}."
    )
