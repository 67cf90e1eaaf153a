"""Weights & Biases. Only what is named here is sent, and none of it is about one patient."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omicsnet.errors import InputError
from omicsnet.runs.result import Run
from omicsnet.runs.schema import flatten
from omicsnet.runs.threads import environment
from omicsnet.settings.train import TrainSettings
from omicsnet.settings.trainer import LoggerSettings

# Survival curves, maps and heatmaps are left out: each of their marks is a patient.
_AGGREGATE_FIGURES = ("losses", "pac", "consensus_cdf", "assays")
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
}


def check_wandb(settings: LoggerSettings) -> None:
    """Refuse to go online without a key, where the client would wait at a prompt."""
    if settings.kind != "wandb" or _mode(settings) in ("offline", "dryrun", "disabled"):
        return
    from requests.utils import get_netrc_auth

    host = os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    in_environment = any(map(os.environ.get, ("WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE")))
    if not in_environment and not get_netrc_auth(host):
        raise InputError(
            "logger=wandb needs an API key. Run `wandb login` or set WANDB_API_KEY, or add "
            "logger.offline=true and upload later with `wandb sync`."
        )


class Tracker:
    def __init__(self, client: Any, settings: LoggerSettings) -> None:
        self._client, self._settings = client, settings
        self._networks: set[str] = set()

    def log_epoch(self, network: str, epoch: int, losses: Mapping[str, float]) -> None:
        if network not in self._networks:
            self._networks.add(network)
            for name in losses:
                self._client.define_metric(f"{network}/{name}", step_metric=f"{network}/epoch")
        self._client.log(flatten({"epoch": epoch, **losses}, f"{network}/"))

    def log_run(self, run: Run, folder: Path) -> None:
        """Send the results of a run whose files are in `folder`."""
        import pandas as pd
        import wandb

        summary = run.summary
        for k, pac in summary["pac"].items():
            self._client.define_metric("pac", step_metric="tried_k")
            self._client.log({"tried_k": int(k), "pac": pac})
        sent = {key: summary[key] for key in _SENT_FROM_SUMMARY}
        sent["survival"] = {name: {"p": test["p"]} for name, test in summary["survival"].items()}
        self._client.summary.update(flatten(sent) | {"verdict": " ".join(summary["verdict"])})

        tables = run.aggregate_tables()
        figures = sorted((folder / "figures").glob("*.svg"))
        if self._settings.send_patient_data:
            files = [*folder.glob("subtypes.tsv"), *(folder / "tables").glob("*.tsv")]
            tables |= {file.stem: pd.read_csv(file, sep="\t") for file in files}
        else:
            figures = [file for file in figures if file.stem in _AGGREGATE_FIGURES]
        self._client.log(
            {f"tables/{name}": wandb.Table(dataframe=table) for name, table in tables.items()}
            | {f"figures/{file.stem}": wandb.Html(file.read_text("utf-8")) for file in figures}
        )
        if self._settings.send_model and run.model is not None:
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
    with environment({"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}):
        import wandb

        try:
            client = wandb.init(
                project=logger.project,
                entity=logger.entity,
                group=logger.group,
                job_type="train",
                dir=folder,
                config=_sendable(settings),
                reinit="create_new",
                settings=wandb.Settings(mode=_mode(logger), **_PRIVATE_CLIENT),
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


def _mode(settings: LoggerSettings) -> Any:
    return "offline" if settings.offline else os.environ.get("WANDB_MODE", "online")


def _sendable(settings: TrainSettings) -> dict[str, Any]:
    values = flatten(dataclasses.asdict(settings))
    if settings.logger.send_paths:
        return values
    return {
        key: value
        for key, value in values.items()
        if key != "out" and not (isinstance(value, str) and _is_path(value))
    }


def _is_path(text: str) -> bool:
    return os.sep in text or os.path.lexists(text)
