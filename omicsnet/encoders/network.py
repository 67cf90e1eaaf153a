"""A trained network as it is stored: a name, settings and weights. torch loads on first use."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from omicsnet.encoders.readers import Reader
from omicsnet.errors import InputError
from omicsnet.registry import from_model
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.stats.arrays import Floats

# By `autoencoder.kind`: the class, within this package.
NETWORKS = {
    "shared": "masked.MaskedAutoencoder",
    "masked": "masked.MaskedAutoencoder",
    "variational": "variational.VariationalAutoencoder",
    "contrastive": "contrastive.ContrastiveEncoder",
    "concatenated": "concatenated.ConcatenatedAutoencoder",
    "per_layer": "per_layer.LayerAutoencoder",
}
# Patients at a time, which bounds the memory that hidden layers take.
_ROWS = 2048


def network_class(settings: AutoencoderSettings) -> Any:
    """Return the class that is built as `Class(inputs by layer, settings)`."""
    if settings.network is not None and settings.kind != "concatenated":
        return from_model(settings.network)
    return pkgutil.resolve_name(f"omicsnet.encoders.{NETWORKS[settings.kind]}")


@dataclass(frozen=True)
class Network:
    """An ensemble of one or more members, whose codes stand side by side."""

    settings: AutoencoderSettings
    readers: dict[str, Reader]
    # Each member's state.
    weights: tuple[dict[str, np.ndarray[Any, Any]], ...]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_members"}

    @property
    def layers(self) -> list[str]:
        """The layers that it reads."""
        return list(self.readers)

    def read(self, layer: str, prepared: Floats) -> Floats:
        """Return the layer's inputs."""
        return self.readers[layer].read(prepared)

    def encode(self, inputs: Mapping[str, Floats]) -> Floats:
        """Return the codes, from inputs that are NaN in the rows of those who lack a layer."""
        return np.hstack([codes["codes"] for codes in self._run(inputs, decode=False)])

    def rebuild(self, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return every layer on the analysis scale, as the mean of the members' expectations."""
        if not hasattr(self._members[0], "decode"):
            raise InputError(f"{self.settings.network} has no decode method to rebuild layers.")
        outputs = self._run(inputs, decode=True)
        return {
            name: np.mean([reader.values(each[name]) for each in outputs], axis=0)
            for name, reader in self.readers.items()
        }

    @property
    def _precision(self) -> Any:
        # Double precision keeps a patient's codes independent of who else is in the batch, but a
        # user's own network may count on the precision that it was trained in.
        return np.float32 if self.settings.network else np.float64

    @cached_property
    def _members(self) -> list[Any]:
        import torch

        kind, members = network_class(self.settings), []
        for state in self.weights:
            with torch.random.fork_rng(devices=[]):
                member = kind({name: r.width for name, r in self.readers.items()}, self.settings)
            try:
                member.load_state_dict({name: torch.tensor(state[name]) for name in state})
            except RuntimeError as error:
                raise InputError(
                    f"The model's weights do not fit {kind.__name__} as it is now. Use the version "
                    f"of that class which trained it. {' '.join(str(error).split())}"
                ) from error
            members.append(member.eval() if self.settings.network else member.double().eval())
        return members

    def _run(self, inputs: Mapping[str, Floats], *, decode: bool) -> list[dict[str, Floats]]:
        import torch

        arrays = [inputs[name].astype(self._precision) for name in self.readers]
        present = np.column_stack([~np.isnan(a[:, 0]) for a in arrays]).astype(self._precision)
        tensors = [torch.from_numpy(np.nan_to_num(a, copy=False)) for a in (present, *arrays)]
        results = []
        with torch.no_grad():
            for member in self._members:
                parts = []
                for has, *layers in zip(*(tensor.split(_ROWS) for tensor in tensors), strict=True):
                    codes = member.encode(dict(zip(self.readers, layers, strict=True)), has)
                    parts.append(member.decode(codes) if decode else {"codes": codes})
                joined = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
                results.append({name: part.double().numpy() for name, part in joined.items()})
        return results
