"""Composing conf/, a user's own configs and overrides into checked settings."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from omicsnet.errors import InputError
from omicsnet.runs.overrides import escape_interpolation, render, to_override
from omicsnet.runs.schema import Settings, flatten, validate
from omicsnet.settings.train import TrainSettings

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries conf/ inside the package; a checkout has it alongside.
PACKAGED_CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
# In the order in which they apply.
GROUPS = ("autoencoder", "cluster", "classifier", "trainer", "logger", "method", "experiment")


@dataclass(frozen=True)
class Composer(Generic[Settings]):
    """Hydra, set up for one command. Users' folders come before the packaged one."""

    hydra: Hydra
    config_name: str
    schema: type[Settings]
    groups: tuple[str, ...]

    def overrides(self, arguments: Sequence[str], *, sweep: bool = False) -> list[str]:
        return [to_override(text, self.schema, self.groups, sweep=sweep) for text in arguments]

    def compose(self, overrides: Sequence[str], *, sweep: bool = False) -> DictConfig:
        mode = RunMode.MULTIRUN if sweep else RunMode.RUN
        with config_errors():
            return self.hydra.config_loader.load_configuration(
                self.config_name, list(overrides), mode, from_shell=True
            )

    def settings(self, arguments: Sequence[str]) -> Settings:
        return validate(self.schema, plain_values(self.compose(self.overrides(arguments))))


def composer(
    command: str,
    schema: type[Settings],
    *,
    folders: Sequence[Path] = (),
    config_name: str | None = None,
) -> Composer[Settings]:
    """Set Hydra up for a command; `config_name` names a file in one of `folders`."""
    version.setbase("1.3")
    search_path = create_config_search_path(str(PACKAGED_CONF))
    for folder in reversed(folders):
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder, so it cannot hold configs.")
        search_path.prepend("user", f"file://{folder.resolve()}")
    trains = issubclass(schema, TrainSettings)
    base, groups = ("train_defaults", GROUPS) if trains else ("predict_defaults", ())
    ConfigStore.instance().store(base, _plain(schema()))
    name = _primary_config(config_name or command, folders, base, groups)
    return Composer(Hydra(command, ConfigLoaderImpl(search_path)), name, schema, groups)


def compose_settings(command: str, schema: type[Settings], given: Mapping[str, Any]) -> Settings:
    """Return a command's settings from Python keywords, as described at `train_settings`."""
    values = dict(given)
    config, folder = values.pop("config", None), values.pop("config_dir", None)
    folders = [*([Path(config).parent] if config else []), *([Path(folder)] if folder else [])]
    name = Path(config).name if config else None
    # An argument that was left out must not hide what the file says.
    values = {key: value for key, value in values.items() if (key, value) != ("cohort", None)}
    return composer(command, schema, folders=folders, config_name=name).settings(
        as_arguments(values)
    )


def train_settings(**overrides: Any) -> TrainSettings:
    """Return the settings that `omicsnet train` would use, given the same keys.

    A group takes an option's name (`method="khadirnaikar2023"`), and a section a dictionary
    (`cluster={"resamples": 100}`). Dotted keys work too: `**{"cluster.resamples": 100}`.
    `config` is a file to start from, and `config_dir` a folder of further options.
    """
    return compose_settings("train", TrainSettings, overrides)


def as_arguments(
    values: Mapping[str, Any], swept: Mapping[str, Sequence[Any]] | None = None
) -> list[str]:
    """Write Python keywords as they would stand on the command line."""
    choices = {key: [value] for key, value in flatten(values).items() if value != {}}
    return [
        f"{key}={','.join(str(v) if key in GROUPS and v else render(v) for v in options)}"
        for key, options in (choices | dict(swept or {})).items()
    ]


def plain_values(config: DictConfig) -> dict[str, Any]:
    """Return a composed configuration without Hydra's own part, interpolations resolved."""
    with config_errors():
        keys = [str(key) for key in config if key != "hydra"]
        values = OmegaConf.to_container(
            OmegaConf.masked_copy(config, keys), resolve=True, throw_on_missing=True
        )
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def to_settings(config: DictConfig) -> TrainSettings:
    return validate(TrainSettings, plain_values(config))


def to_yaml(settings: object) -> str:
    """Write every setting, in a form that composes to the same settings."""
    # OmegaConf quotes text that it would otherwise read back as a number.
    return OmegaConf.to_yaml(OmegaConf.create(_plain(settings)))


def read_config(path: Path) -> dict[str, Any]:
    """Return the values in a run's config.yaml."""
    with config_errors():
        config = OmegaConf.load(path)
    assert isinstance(config, DictConfig)
    return plain_values(config)


def _plain(value: Any) -> Any:
    """Return settings as dictionaries and lists, in which no text is an interpolation."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return escape_interpolation(value) if isinstance(value, str) else value


@contextmanager
def config_errors() -> Iterator[None]:
    """Reword the complaints of Hydra, OmegaConf and YAML as one line."""
    try:
        yield
    except MissingConfigException as error:
        name, options = error.missing_cfg_file or "", ", ".join(error.options or ())
        remedy = f"Choose from: {options}." if options else "Add its folder with --config-dir."
        raise InputError(f"There is no config {name.replace('/', '=')}. {remedy}") from None
    except OverrideParseException as error:
        raise InputError(
            f"Cannot read {error.override.lstrip('+')}. Write a list as [a,b], and put quotes "
            "round any item that holds spaces or punctuation."
        ) from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        if ambiguous := re.match(r"Ambiguous value for argument '\+*(.*)'", str(error)):
            raise InputError(f"{ambiguous[1]} gives several values. Add -m to sweep.") from None
        cause = str(error.__cause__ or error).split("full_key")[0]
        raise InputError(f"Cannot compose the settings: {' '.join(cause.split())}") from None


def _primary_config(name: str, folders: Sequence[Path], base: str, groups: Sequence[str]) -> str:
    """Let a plain file, such as a run's config.yaml, take the place of the packaged defaults."""
    file_name = name if name.endswith((".yaml", ".yml")) else f"{name}.yaml"
    path = next((f / file_name for f in folders if (f / file_name).is_file()), None)
    if path is None:
        return name
    with config_errors():
        content = OmegaConf.load(path)
    if not isinstance(content, DictConfig):
        raise InputError(f"{path} must hold `key: value` lines.")
    if "defaults" not in content:
        content["defaults"] = [base, "_self_", *({group: None} for group in groups)]
    ConfigStore.instance().store("user_config", content)
    return "user_config"
