"""Weights & Biases. Only what is named here is sent, and none of it is about one patient."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omicsnet.errors import InputError
from omicsnet.progress import console
from omicsnet.runs.folder import HELD_OUT, SUBTYPES
from omicsnet.runs.jobs import JOB, job_folders
from omicsnet.runs.schema import flatten
from omicsnet.settings.train import TrainSettings
from omicsnet.settings.trainer import LoggerSettings
from omicsnet.threads import environment

if TYPE_CHECKING:
    from omicsnet.runs.result import Run

# Survival curves, maps and heatmaps are left out: each of their marks is a patient.
_AGGREGATE_FIGURES = ("losses", "pac", "consensus_cdf", "assays", "scores")
_SENT_FROM_SUMMARY = ("k", "structure", "replication", "losses", "seconds")
_PRIVATE_CLIENT: dict[str, Any] = {
    "silent": True,
    "console": "off",
    "host": "omicsnet",
    "program": "omicsnet",
    "save_code": False,
    "disable_git": True,
    "x_disable_meta": True,
    "x_disable_machine_info": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
    # Links would break when the run folder is copied.
    "symlink": False,
}
_KEY_REMEDY = (
    "Run `wandb login` or set WANDB_API_KEY, or add logger.offline=true and upload later with "
    "`wandb sync`."
)


def check_wandb(settings: LoggerSettings) -> None:
    """Refuse to go online without a key, where the client would wait at a prompt."""
    if settings.kind != "wandb":
        return
    with _session(settings) as mode:
        import wandb

        # login() gives no answer while the caller has a run of their own open.
        if mode in ("offline", "disabled") or wandb.run is not None:
            return
        try:
            has_key = wandb.login(prompt=False, verify=False)
        except wandb.Error as error:
            raise InputError(f"W&B cannot use its key: {error} {_KEY_REMEDY}") from None
        if not has_key:
            raise InputError(f"logger=wandb needs an API key. {_KEY_REMEDY}")


class Tracker:
    """One open W&B run.

    Lightning's `WandbLogger` would join the caller's own run, and go offline by changing the
    process's environment for good.
    """

    def __init__(self, client: Any, settings: LoggerSettings) -> None:
        self._client, self._settings = client, settings
        self._defined: set[str] = set()

    def log_epoch(self, network: str, epoch: int, metrics: Mapping[str, float]) -> None:
        """Send a network's metrics, to be drawn against its own epochs."""
        named, axis = flatten(metrics, f"{network}/"), f"{network}/epoch"
        for name in named.keys() - self._defined:
            self._client.define_metric(name, step_metric=axis)
        self._defined.update(named)
        self._client.log(named | {axis: epoch})

    def log_run(self, run: "Run", folder: Path) -> None:
        """Send the results of a run whose files are in `folder`."""
        import pandas as pd
        import wandb

        summary = run.summary
        for k, pac in summary["pac"].items():
            self._client.define_metric("pac", step_metric="tried_k")
            self._client.log({"tried_k": int(k), "pac": pac})
        sent = {key: summary[key] for key in _SENT_FROM_SUMMARY}
        sent["survival"] = {name: {"p": test["p"]} for name, test in summary["survival"].items()}
        if target := summary["target"]:
            sent["target"] = {key: target[key] for key in ("metric", "score", "low", "high")}
            sent["target"]["gain"] = {n: each["gain"] for n, each in target["comparisons"].items()}
            # A sweep's later jobs count those before them.
            in_sweep = (folder / JOB).exists()
            sent["settings_tried"] = len(job_folders(folder.parent)) if in_sweep else 1
            self._client.define_metric("score", summary="max")
            self._client.log({"score": target["score"]})
        self._client.summary.update(flatten(sent) | {"verdict": " ".join(summary["verdict"])})

        tables = run.aggregate_tables()
        figures = sorted((folder / "figures").glob("*.svg"))
        if self._settings.send_patient_data:
            files = [*folder.glob(SUBTYPES), *folder.glob(HELD_OUT), *folder.glob("tables/*.tsv")]
            tables |= {file.stem: pd.read_csv(file, sep="\t") for file in files}
        else:
            figures = [file for file in figures if file.stem in _AGGREGATE_FIGURES]
        self._client.log(
            {f"tables/{name}": self._table(name, table) for name, table in tables.items()}
            | {f"figures/{file.stem}": wandb.Html(file.read_text("utf-8")) for file in figures}
        )
        if self._settings.send_model and run.model is not None:
            self._log_model(folder)

    # An artifact is recorded by the absolute paths of its files, so an offline run that has one
    # cannot be synced from another machine. Offline, tables and the model go as run files.

    def _table(self, name: str, frame: Any) -> Any:
        import wandb

        table: Any = wandb.Table(dataframe=frame)
        if self._client.offline:
            # A table that is bound to its run gets no artifact, but is cut to MAX_ROWS.
            limit, wandb.Table.MAX_ROWS = wandb.Table.MAX_ROWS, len(frame)
            try:
                table.bind_to_run(self._client, f"tables/{name}", "summary")
            finally:
                wandb.Table.MAX_ROWS = limit
        return table

    def _log_model(self, folder: Path) -> None:
        import wandb

        if self._client.offline:
            for file in filter(Path.is_file, (folder / "model").rglob("*")):
                self._client.save(file, base_path=folder, policy="now", glob=False)
        else:
            artifact = wandb.Artifact(f"model-{self._client.id}", type="model")
            artifact.add_dir(str(folder / "model"))
            self._client.log_artifact(artifact)


@contextmanager
def tracked(settings: TrainSettings, folder: Path) -> Iterator[Tracker | None]:
    """Open one W&B run if it is asked for, and close it however the block ends."""
    logger = settings.logger
    if logger.kind != "wandb":
        yield None
        return
    # The client's own logs and scratch files would otherwise go to the home folder.
    own = dict.fromkeys(("WANDB_CACHE_DIR", "WANDB_DATA_DIR"), str(folder.resolve() / "wandb"))
    with _session(logger) as mode, environment(own if mode == "offline" else {}):
        import wandb

        if mode == "disabled" or (mode == "offline" and not logger.offline):
            console.print(f"W&B is set to {mode}, so this run is not sent.")
        if mode == "disabled":
            yield None
            return
        try:
            client = wandb.init(
                project=logger.project,
                entity=logger.entity,
                group=logger.group,
                job_type="train",
                dir=folder,
                config=_sendable(settings),
                reinit="create_new",
                settings=wandb.Settings(mode=mode, **_PRIVATE_CLIENT),
            )
        except wandb.Error as error:
            raise InputError(
                f"W&B would not start a run: {error} Add logger.offline=true to upload later."
            ) from None
        status = 1
        try:
            yield Tracker(client, logger)
            status = 0
        finally:
            client.finish(exit_code=status)


@contextmanager
def _session(logger: LoggerSettings) -> Iterator[Any]:
    """Yield the client's mode, and end its session afterwards unless the caller began it.

    A session keeps the settings and the log folder that it started with.
    """
    with environment({"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}):
        import wandb
        from wandb.sdk.wandb_setup import singleton

        ours = singleton().settings_if_loaded is None
        try:
            yield _mode(logger)
        finally:
            if ours:
                wandb.teardown()


def _mode(logger: LoggerSettings) -> str:
    """Return the most private of the modes that omicsnet and the client were given."""
    import wandb
    from pydantic import ValidationError
    from wandb.sdk.wandb_setup import singleton

    try:
        session = singleton().settings
        # The session misses what changed since it began, and what `wandb offline` put in WANDB_DIR.
        root = os.environ.get("WANDB_DIR", ".")
        files = wandb.Settings(root_dir=root, settings_system=session.settings_system)
        saved = files.read_system_settings().all().get("mode", session.mode)
        asked: Any = os.environ.get("WANDB_MODE", saved)
        modes = {session.mode, wandb.Settings(mode=asked).mode}
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"W&B's setting {first['loc'][0]} is not valid: {first['msg']}. Correct it among the "
            "WANDB_ variables, in wandb/settings or in ~/.config/wandb/settings."
        ) from None
    if "disabled" in modes:
        return "disabled"
    return "offline" if logger.offline or modes & {"offline", "dryrun"} else session.mode


def _sendable(settings: TrainSettings) -> dict[str, Any]:
    values, logger = flatten(dataclasses.asdict(settings)), settings.logger
    identifying = () if logger.send_patient_data else ("exclude", "include.sample")
    return {
        key: value
        for key, value in values.items()
        if key.lower() not in identifying
        and (logger.send_paths or (key != "out" and not _is_path(value)))
    }


def _is_path(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, str) and os.sep in item for item in value)
    return isinstance(value, str) and (os.sep in value or os.path.lexists(value))
