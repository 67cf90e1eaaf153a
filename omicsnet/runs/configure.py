"""Composing conf/, a user's own configs and overrides into checked settings."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Generic, cast

import yaml
from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from omicsnet.errors import InputError
from omicsnet.runs.migration import migrate_config
from omicsnet.runs.overrides import as_arguments, escape_interpolation, to_override
from omicsnet.runs.schema import Settings, flatten, validate
from omicsnet.runs.values import as_path
from omicsnet.settings.train import IN_MEMORY, TrainSettings

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries conf/ inside the package; a checkout has it alongside.
PACKAGED_CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
# In the order in which they apply.
GROUPS = ("autoencoder", "cluster", "classifier", "trainer", "logger", "method", "experiment")


@dataclass(frozen=True)
class Composer(Generic[Settings]):
    """Hydra, set up for one command. Users' folders come before the packaged one."""

    loader: ConfigLoader
    # Takes the config's name, the task function, the overrides, and whether to set up logging.
    multirun: Callable[..., object]
    config_name: str
    schema: type[Settings]
    groups: tuple[str, ...]
    # The paper's method whose settings a user's file spells out, as a run's config.yaml does.
    fixed_method: str | None = None
    # By dotted key: where a user's file departs from the defaults.
    departures: Mapping[str, Any] = field(default_factory=dict)

    def overrides(self, arguments: Sequence[str], *, sweep: bool = False) -> list[str]:
        overrides = [to_override(text, self.schema, self.groups, sweep=sweep) for text in arguments]
        methods = {text for text in overrides if text.startswith("method=")}
        if self.fixed_method and (others := methods - {f"method={self.fixed_method}"}):
            raise InputError(
                f"The config file holds the settings of {self.fixed_method}, and {others.pop()} "
                "would replace only some of them. Leave out the file, or the method."
            )
        for group, _, options in (text.partition("=") for text in overrides):
            if group in self.groups and self.departures:
                self._refuse_idle(group, options.split(","))
        return overrides

    def _refuse_idle(self, group: str, options: Sequence[str]) -> None:
        """A default option sets no key, so it cannot undo another option that the file holds."""
        held = [
            key
            for path in sorted((PACKAGED_CONF / group).iterdir())
            for key, value in flatten(read_config(path), f"{group}.").items()
            if (key, value) in self.departures.items()
        ]
        for option in options if held else ():
            name, sources = f"{group}/{option}", self.loader.get_sources()
            with config_errors():
                found = next((s.load_config(name) for s in sources if s.is_config(name)), None)
            if found and not found.config:
                raise InputError(
                    f"{group}={option} would change nothing, because the config file sets "
                    f"{held[0]}. Delete the file's {group} section, or leave out the file."
                )

    def compose(self, overrides: Sequence[str], *, sweep: bool = False) -> DictConfig:
        mode = RunMode.MULTIRUN if sweep else RunMode.RUN
        with config_errors():
            return self.loader.load_configuration(
                self.config_name, list(overrides), mode, from_shell=True
            )

    def settings(self, arguments: Sequence[str]) -> Settings:
        return _checked(self.schema, self.compose(self.overrides(arguments)))


def composer(
    command: str,
    schema: type[Settings],
    *,
    folders: Sequence[Path] = (),
    config_name: str | None = None,
    config: Path | None = None,
) -> Composer[Settings]:
    """Set Hydra up to start from the file `config`, or from `config_name` in one of `folders`."""
    if config is not None:
        if not config.is_file():
            raise InputError(f"The config {config} is not a file.")
        folders = [config.parent, *folders]
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder, so it cannot hold configs.")
    trains = issubclass(schema, TrainSettings)
    base, groups = ("train_defaults", GROUPS) if trains else ("predict_defaults", ())
    ConfigStore.instance().store(base, _plain(schema()))
    hydra = _start_hydra(command, folders)
    # The packaged describe.yaml extends train.yaml, so a user's train.yaml serves it too.
    names = [config_name] if config_name else [command, "train"] if trains else [command]
    path = config or _find_config(names, folders)
    if path is None:
        return Composer(*hydra, names[0], schema, groups)
    content = _primary_config(path, base, groups)
    ConfigStore.instance().store("user_config", content)
    defaults = flatten(_plain(schema()))
    values = flatten(cast(dict[str, Any], OmegaConf.to_container(content)))
    departures = {key: value for key, value in values.items() if value != defaults.get(key)}
    return Composer(*hydra, "user_config", schema, groups, _paper_method(content), departures)


class _UserFolders(SearchPathPlugin):
    """`hydra.searchpath` can only append, and a user's file must win over a packaged one."""

    folders: ClassVar[Sequence[Path]] = ()

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in reversed(self.folders):
            search_path.prepend("user", f"file://{folder.resolve()}")


def _start_hydra(
    command: str, folders: Sequence[Path]
) -> tuple[ConfigLoader, Callable[..., object]]:
    """Return a new Hydra's loader and sweep, and leave the calling program's Hydra in place."""
    Plugins.instance().register(_UserFolders)
    shared = GlobalHydra.instance()
    callers, _UserFolders.folders = shared.hydra, folders
    shared.clear()
    try:
        initialize_config_dir(str(PACKAGED_CONF), command, version_base="1.3")
        assert shared.hydra is not None
        # The only other way into a sweep is `hydra.main`, which reads sys.argv and exits on errors.
        return shared.config_loader(), shared.hydra.multirun
    finally:
        shared.hydra, _UserFolders.folders = callers, ()


def from_keywords(
    command: str,
    schema: type[Settings],
    given: Mapping[str, Any],
    swept: Mapping[str, Sequence[Any]] | None = None,
) -> tuple[Composer[Settings], list[str]]:
    """Turn Python keywords, as described at `train_settings`, into a command line."""
    values = dict(given)
    config, folder = (
        None if (path := values.pop(key, None)) is None else as_path(key, path)
        for key in ("config", "config_dir")
    )
    # An argument that was left out must not hide what the file says.
    for key in ("cohort", "labels"):
        if values.get(key) is None:
            values.pop(key, None)
    setup = composer(command, schema, folders=[folder] if folder else [], config=config)
    return setup, as_arguments(values, swept or {}, schema, setup.groups)


def compose_settings(command: str, schema: type[Settings], given: Mapping[str, Any]) -> Settings:
    """Return a command's settings, from Python keywords."""
    setup, arguments = from_keywords(command, schema, given)
    return setup.settings(arguments)


def train_settings(**overrides: Any) -> TrainSettings:
    """Return the settings that `omicsnet train` would use, given the same keys.

    A group takes an option's name (`method="khadirnaikar2023"`), and a section a dictionary
    (`cluster={"resamples": 100}`). Dotted keys work too: `**{"cluster.resamples": 100}`.
    `config` is a file to start from, and `config_dir` a folder of further options.
    """
    return compose_settings("train", TrainSettings, overrides)


def plain_values(config: DictConfig) -> dict[str, Any]:
    """Return a composed configuration without Hydra's own part, interpolations resolved."""
    with config_errors():
        keys = [str(key) for key in config if key != "hydra"]
        values = OmegaConf.to_container(
            OmegaConf.masked_copy(config, keys), resolve=True, throw_on_missing=True
        )
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def to_settings(config: DictConfig, *, launching: bool = False) -> TrainSettings:
    """Check a configuration of `train`. What a sweep's jobs read is checked as each one starts."""
    if launching:
        return validate(TrainSettings, plain_values(config))
    return _checked(TrainSettings, config)


def _checked(schema: type[Settings], config: DictConfig) -> Settings:
    """Validate the values, and refuse any of the user's that the chosen method does not read."""
    settings = validate(schema, plain_values(config))
    if not isinstance(settings, TrainSettings):
        return settings
    # Hydra takes its own part out of the config that it gives to a sweep's job.
    hydra = config.hydra if "hydra" in config else HydraConfig.get()
    typed = [text.lstrip("+").partition("=")[0] for text in hydra.overrides.task]
    values, defaults = (flatten(_plain(each)) for each in (settings, TrainSettings()))
    changed = [key for key, value in values.items() if value != defaults.get(key)]
    for unread, reader in sorted(settings.unread().items()):
        for key in (key for key in (*typed, *changed) if f"{key}.".startswith(f"{unread}.")):
            # A packaged file's values may stay idle, where another setting turns their stage off.
            if key in typed or (key, values[key]) not in _packaged_values():
                raise InputError(
                    f"{key} would have no effect with these settings. It is read with {reader}. "
                    "Leave it out, or choose that."
                )
    return settings


@cache
def _packaged_values() -> list[tuple[str, Any]]:
    """Every dotted key and value that a packaged file sets."""
    values: list[tuple[str, Any]] = []
    for path in PACKAGED_CONF.glob("*/*.yaml"):
        prefix = "" if path.parent.name in ("method", "experiment") else f"{path.parent.name}."
        values += flatten(yaml.safe_load(path.read_bytes()) or {}, prefix).items()
    return values


def to_yaml(settings: object) -> str:
    """Write every setting, in a form that composes to the same settings."""
    # OmegaConf quotes text that it would otherwise read back as a number.
    return OmegaConf.to_yaml(OmegaConf.create(_plain(settings)))


def read_config(path: Path) -> dict[str, Any]:
    """Return the values in a run's config.yaml."""
    return plain_values(_load(path))


def _load(path: Path) -> DictConfig:
    try:
        with config_errors():
            content = OmegaConf.load(path)
    except (OSError, UnicodeDecodeError):
        content = None
    if not isinstance(content, DictConfig):
        raise InputError(f"{path} must be a readable file of `key: value` lines.")
    return migrate_config(content)


def _plain(value: Any) -> Any:
    """Return settings as dictionaries and lists, in which no text is an interpolation."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if not isinstance(value, str):
        return value
    # The temporary file that held a value is gone by the time that anyone reads this.
    return IN_MEMORY if value.endswith(IN_MEMORY) else escape_interpolation(value)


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


def _find_config(names: Sequence[str], folders: Sequence[Path]) -> Path | None:
    files = [name if name.endswith((".yaml", ".yml")) else f"{name}.yaml" for name in names]
    return next((f / file for file in files for f in folders if (f / file).is_file()), None)


def _primary_config(path: Path, base: str, groups: Sequence[str]) -> DictConfig:
    """Let a plain file, such as a run's config.yaml, take the place of the packaged defaults."""
    content = _load(path)
    with config_errors():
        chosen = [group for group in groups if isinstance(content.get(group), str)]
    if chosen:
        raise InputError(
            f"{path} has a line for {chosen[0]}, which chooses a file of settings. "
            f"Give {chosen[0]}={content[chosen[0]]} with the command instead."
        )
    if "defaults" not in content:
        content["defaults"] = [base, "_self_", *({group: None} for group in groups)]
    return content


def _paper_method(content: DictConfig) -> str | None:
    name = str(OmegaConf.select(content, "method_name", throw_on_resolution_failure=False))
    packaged = {path.stem for path in (PACKAGED_CONF / "method").iterdir()}
    return name if name in packaged - {TrainSettings.method_name} else None
