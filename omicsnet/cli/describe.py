"""usage: omicsnet describe cohort=DIR labels=FILE out=RUN [key=value ...]
       omicsnet describe cohort=DIR model=RUN out=RUN2 [key=value ...]
       omicsnet describe run=RUN out=RUN2 [reference=DIR] [report.names={C1:Basal}]

Writes a verdict and a report without finding subtypes.

  labels=FILE    subtypes made anywhere: a table of sample and subtype, or a clinical column
  model=RUN      do that run's subtypes hold in this cohort? platform= is as for predict. A model of
                 a target is scored; labels= or outcome= says where that is, if it was renamed
  run=RUN        that run's report again, with no training; reference, describe.*,
                 drivers.* and report.* may change
  reference=DIR  gene tables, gene sets and signatures

The other settings and flags are those of train.
"""

from omicsnet.cli.flags import parse_flags
from omicsnet.runs.configure import to_yaml
from omicsnet.settings.train import DescribeCommandSettings


def run(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    settings = flags.compose("describe", DescribeCommandSettings)
    if flags.show:
        print(to_yaml(settings), end="")
        return
    from omicsnet.runs.describe import run_description

    print(run_description(settings))
