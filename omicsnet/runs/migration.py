"""The settings that an earlier release wrote into a run folder, brought up to today's."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from omegaconf import DictConfig, OmegaConf

from omicsnet.errors import InputError
from omicsnet.runs.schema import flatten, validate
from omicsnet.settings.train import TrainSettings

_METHOD = ("prepare", "autoencoder", "screen", "cluster", "classifier")
# 0.2.0 wrote every setting, so a file that has all of these and no `members` is from there.
_WRITTEN = {"kind", "widths", "learning_rate_decay", "flatten", "nonlinear", "network"}


def migrate_config(config: DictConfig) -> DictConfig:
    """Change a config of 0.2.0 in place, so that it gives the results that it gave there.

    Its `shared` used no network unless one gained much, and so becomes `linear`. Settings that
    its method never read return to their defaults, since they are now refused.
    """
    network = config.get("autoencoder")
    if not isinstance(network, DictConfig) or "members" in network or _WRITTEN - set(network):
        return config
    # A faulty value is left for the check of the whole config to name.
    with suppress(InputError, IndexError, TypeError):
        OmegaConf.update(config, "prepare.study", None, force_add=True)
        OmegaConf.update(config, "cluster.max_draw", None, force_add=True)
        if network.kind == "shared":
            network.kind, network.axes = "linear", network.widths[-1]
        values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, list(_METHOD)))
        defaults = OmegaConf.create(asdict(TrainSettings()))
        for key in validate(TrainSettings, values).unread():
            OmegaConf.update(config, key, OmegaConf.select(defaults, key), merge=False)
    return config


def migrate_job(values: dict[str, Any]) -> dict[str, Any]:
    """Do the same for the dotted keys that define a sweep's job."""
    if "autoencoder.members" in values:
        return values
    config = OmegaConf.create()
    for key, value in values.items():
        if key.split(".")[0] in _METHOD:
            OmegaConf.update(config, key, value)
    migrated: Any = OmegaConf.to_container(migrate_config(config))
    return values | flatten(migrated)
