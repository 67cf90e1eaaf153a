"""Sweeps: Hydra chooses and launches the jobs, and each is a run in a numbered folder."""

import gc
import itertools
import json
import logging
import math
import shutil
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from omicsnet.errors import InputError
from omicsnet.runs.cache import Cache, fingerprint
from omicsnet.runs.configure import Composer, config_errors, plain_values, to_settings
from omicsnet.runs.folder import SWEEP_MARK, check_out, exclusive, is_finished, new_file, new_folder
from omicsnet.runs.inputs import pinned, training_inputs
from omicsnet.runs.jobs import (
    ERROR,
    JOB,
    completed,
    defining_values,
    job_folders,
    job_slot,
    objective,
    read_error,
    read_job,
    read_summary,
)
from omicsnet.runs.overrides import render
from omicsnet.runs.schema import flatten
from omicsnet.runs.values import as_path
from omicsnet.settings.train import AFTER_EMBEDDING, TrainSettings
from omicsnet.threads import default_threads, free_cores
from omicsnet.training.runtime import Runtime
from omicsnet.wording import listed

# Deleted with its contents, and `out` may be a folder that has a .cache of its own.
_SCRATCH = ".omicsnet-cache"
# Hydra's own folders and logs, which a run folder replaces.
_QUIET_HYDRA = (
    "hydra.sweep.subdir=.",
    "hydra.output_subdir=null",
    "hydra.job.chdir=false",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
)


class JobsFailed(RuntimeError):
    """Some jobs of a sweep failed. The others are finished."""


def run_sweep(setup: Composer[TrainSettings], arguments: Sequence[str]) -> Path:
    """Run the jobs that are not finished yet, and return the sweep's folder."""
    overrides = setup.overrides(arguments, sweep=True)
    config = setup.compose(overrides, sweep=True)
    base = to_settings(config, launching=True)
    folder = new_folder("sweep") if base.out is None else as_path("out", base.out)
    if not (folder / SWEEP_MARK).exists() and not job_folders(folder):
        check_out(folder)
    if OmegaConf.select(config, "hydra.sweeper.params.layers") == "subsets":
        overrides.append(f"layers={','.join(map(render, _subsets(base)))}")
    threads, launcher = _share_cores(config.hydra, base.threads)
    overrides += [*launcher, *_QUIET_HYDRA, f"hydra.sweep.dir={render(folder)}"]

    scratch = folder.resolve() / _SCRATCH
    with exclusive(folder / ".omicsnet-lock", folder):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            logging.getLogger("optuna").setLevel(logging.WARNING)
            with config_errors():
                values, reuses = flatten(plain_values(config)), _shares_encoders(config, overrides)
                job = _Job(folder, Cache(scratch), threads, values, reuses)
                setup.multirun(setup.config_name, job, overrides, False)
            failed = sorted((mark.stem for mark in scratch.glob("*.failed")), key=int)
        finally:
            gc.unfreeze()
            shutil.rmtree(scratch, ignore_errors=True)
    if failed:
        raise JobsFailed(
            f"These jobs of {folder} failed: {', '.join(failed)}. Each one's {ERROR} says why. "
            "The same command runs them again."
        )
    return folder


@dataclass(frozen=True)
class _Job:
    """Hydra's task function. It returns the objective, which is infinite for a failure."""

    sweep: Path
    cache: Cache
    threads: int
    # By dotted key: the settings before any is swept.
    base: dict[str, Any]
    shares_encoders: bool

    def __call__(self, config: DictConfig) -> float:
        folder = self._claim(plain_values(config), HydraConfig.get().job.num)
        try:
            if is_finished(folder):
                outcome = self._review(config, folder)
            else:
                (folder / ERROR).unlink(missing_ok=True)
                outcome = self._train(config, folder)
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            details = f"{error}\n" if expected else traceback.format_exc()
            (self.cache.folder / f"{folder.name}.failed").touch()
            (folder / ERROR).write_text(details, encoding="utf-8")
            print(f"{folder}: failed: {read_error(folder)}", flush=True)
            return math.inf
        finally:
            # Figures and trainers hold their data in cycles, and many jobs share one process.
            gc.collect()
            # What survives is mostly libraries, and searching them again would take 0.4 s a job.
            gc.freeze()
        print(f"{folder}: {outcome}", flush=True)
        return objective(read_summary(folder), config.rank_by)

    def _review(self, config: DictConfig, folder: Path) -> str:
        """Jobs are matched by their settings, so say if a finished one read other data."""
        then, now = read_summary(folder)["checksums"], {}
        with suppress(InputError):
            settings = pinned(to_settings(config))
            cohort, _ = training_inputs(settings, Runtime(cache=self.cache))
            now = cohort.checksums
        if changed := [name for name in now if now[name] != then.get(name)]:
            return f"already finished, but {listed(changed)} changed since. Choose another out."
        return "already finished"

    def _train(self, config: DictConfig, folder: Path) -> str:
        # The process that only launches jobs elsewhere never needs the analyses.
        from omicsnet.runs.train import run_training

        settings = to_settings(config)
        group = settings.logger.group or f"sweep-{fingerprint(self.sweep.resolve())[:8]}"
        settings = replace(
            settings,
            out=str(folder),
            threads=settings.threads or self.threads,
            logger=replace(settings.logger, group=group),
        )
        with job_slot(self.cache.folder) as slot:
            embeddings = self.cache.once if self.shares_encoders else None
            runtime = Runtime(
                settings.trainer, settings.seed, cache=self.cache, embeddings=embeddings, slot=slot
            )
            summary = run_training(settings, runtime=runtime).summary
        found = f"k = {summary['k']}" if summary["k"] else "embedded"
        if target := summary["target"]:
            found = f"{target['metric']} {target['score']:.3f}"
        return f"{found}, {sum(summary['seconds'].values()):.0f} s"

    def _claim(self, values: dict[str, Any], number: int) -> Path:
        """Find the folder that has these settings, so that a wider sweep reuses a narrower one."""
        # Even an incidental setting, such as `threads`, tells jobs apart if it is swept.
        swept = {
            key: value for key, value in flatten(values).items() if value != self.base.get(key)
        }
        wanted = defining_values(values) | swept
        with FileLock(self.cache.folder / "claims.lock"):
            for folder in job_folders(self.sweep):
                if read_job(folder) == completed(wanted):
                    return folder
            candidates = (self.sweep / str(n) for n in itertools.count(number))
            folder = next(path for path in candidates if not path.exists())
            folder.mkdir()
            with new_file(folder / JOB) as unfinished:
                unfinished.write_text(json.dumps(wanted, indent=2), encoding="ascii")
        return folder


def _shares_encoders(config: DictConfig, overrides: list[str]) -> bool:
    """Say whether the sweep varies a setting that comes after the embedding."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    keys = [each.key_or_group for each in parsed if each.is_sweep_override()]
    keys += OmegaConf.select(config, "hydra.sweeper.params") or ()
    return any(key.lstrip("+").partition(".")[0] in AFTER_EMBEDDING for key in keys)


def _subsets(settings: TrainSettings) -> list[list[str]]:
    """Return every subset of the layers; by default, of those of the kinds that the paper used."""
    layers = settings.layers
    if layers is None:
        found = training_inputs(pinned(settings), Runtime())[0].layers.values()
        layers = [layer.name for layer in found if layer.kind not in ("cnv", "mutation")]
    sizes = range(1, len(layers) + 1)
    return [list(subset) for size in sizes for subset in itertools.combinations(layers, size)]


def _share_cores(hydra: DictConfig, threads: int | None) -> tuple[int, list[str]]:
    """Return each job's threads, and the launcher settings that keep all jobs within the cores."""
    launcher = hydra.runtime.choices["hydra/launcher"]
    if launcher == "joblib":
        asked = hydra.launcher.n_jobs
        jobs = max(1, free_cores() // (threads or 1))
        jobs = min(jobs, asked) if asked > 0 else jobs
        return threads or default_threads(jobs), [f"hydra.launcher.n_jobs={jobs}"]
    if launcher.startswith("submitit"):
        threads = threads or hydra.launcher.cpus_per_task or 1
        changes = [f"hydra.launcher.cpus_per_task={hydra.launcher.cpus_per_task or threads}"]
        # The local executor has no queue: it starts a whole batch at once.
        if launcher == "submitit_local" and "max_batch_size" in hydra.sweeper:
            changes.append(f"hydra.sweeper.max_batch_size={max(1, free_cores() // threads)}")
        return threads, changes
    return threads or default_threads(), []
