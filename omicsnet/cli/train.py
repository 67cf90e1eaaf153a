"""usage: omicsnet train [cohort=DIR] [out=RUN] [key=value ...]

Finds subtypes, judges them, trains the classifiers and writes a report.

  cohort=DIR          a folder of tables or a cohort.yaml; without it, a simulated cohort
  cohort=[DIR,DIR]    several studies, which are joined and put on one scale
  include.stage=[I,II]  exclude=[P7,FILE]  within.run=RUN within.subtype=C1    a subgroup
  out=RUN             the run folder; without it, a new one under runs/
  reference=DIR       gene tables, probe annotations and gene sets
  method=NAME         shared (the default), khadirnaikar2023 or takahashi2020
  layers=[mrna,rppa]  the layers to embed; all by default
  k=auto              or a number of subtypes
  seed=0  threads=2
  stop_after=STAGE    embed, cluster, classify or verdict
  trainer=NAME        auto, cpu, gpu or ddp
  logger=NAME         csv or wandb
  experiment=NAME     a sweep: architecture, features, layers, clustering, learners or seeds

With a target, it learns that instead, and tests the model on held-out patients.

  labels=NAME         classes: a clinical column, a table of sample and subtype, or a run
  outcome=os          an endpoint, for a risk score; or numeric columns, as in [ic50_a,ic50_b]
  covariates=[age]    clinical columns that enter the model unpenalised
  folds=COLUMN        fold numbers, or train and test; or a number of folds, 5 by default
  times=[365,1825]    the days at which to give survival

  -m, --multirun      sweep over values with commas, as in -m seed=0,1,2
  --config FILE       start from a file, such as an earlier run's config.yaml
  --config-dir DIR    add a folder of your own configs
  --cfg job           print every setting and stop

An interrupted run or sweep goes on from where it was when the same command is given again.
"""

import shlex

from hydra.types import RunMode

from omicsnet.cli.flags import parse_flags
from omicsnet.runs.configure import to_settings, to_yaml
from omicsnet.settings.train import TrainSettings


def run(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    setup = flags.composer("train", TrainSettings)
    overrides = setup.overrides(flags.settings, sweep=flags.multirun)
    config = setup.compose(overrides, sweep=flags.multirun)
    sweeping = flags.multirun or config.hydra.mode == RunMode.MULTIRUN
    settings = to_settings(config, launching=sweeping)
    if flags.show:
        print(to_yaml(settings), end="")
    elif sweeping:
        from omicsnet.runs.sweep import JobsFailed, run_sweep

        try:
            folder = run_sweep(setup, flags.settings)
        except JobsFailed as error:
            raise SystemExit(str(error)) from None
        print(f"To rank the runs: omicsnet compare {shlex.quote(str(folder))}")
    else:
        from omicsnet.runs.train import run_training

        print(run_training(settings))
