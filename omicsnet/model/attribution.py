"""How much each coordinate moves with each prepared feature: weights, or mean gradients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from omicsnet.encoders.linear import SharedAxes
from omicsnet.encoders.network import Network
from omicsnet.model.embedder import Embedder, LayerValues, Part
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import DenseStep, Perceptron

_NUDGE = 1e-5


class NoGradientError(Exception):
    """A user's network may read its inputs in a way that torch cannot differentiate."""


def slopes(
    embedder: Embedder, prepared: LayerValues, patients: pd.Index, axes: pd.Index
) -> dict[str, pd.DataFrame]:
    """Return, by layer, features by `axes`: the derivative, averaged over `patients`.

    A network's is averaged over those who have the layer. Linear axes have the same derivative
    in everyone who has all layers, and that is the one taken.
    """
    found = {name: np.zeros((own.shape[1], len(axes))) for name, own in prepared.items()}
    for whole in embedder.parts:
        if not (wanted := pd.Index(whole.names).isin(axes)).any():
            continue
        part = whole.keeping(wanted)
        inputs = {
            name: part.encoder.read(name, prepared[name].reindex(patients).to_numpy(np.float64))
            for name in part.encoder.layers
        }
        for name, matrix in _of_part(part, inputs).items():
            found[name][:, axes.get_indexer(part.names)] += matrix
    return {name: pd.DataFrame(own, prepared[name].columns, axes) for name, own in found.items()}


def _of_part(part: Part, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
    encoder = part.encoder
    output = _mean_jacobian(part.output, encoder.encode(inputs))
    if isinstance(encoder, Network):
        try:
            return _of_network(encoder, inputs, output)
        except RuntimeError as error:
            if encoder.settings.network is None:
                raise
            raise NoGradientError from error
    if not isinstance(encoder, SharedAxes):
        ends = np.cumsum([inputs[name].shape[1] for name in encoder.layers])
        return dict(zip(encoder.layers, np.split(output, ends[:-1]), strict=True))
    found = {}
    for name, own in encoder.axes.items():
        bent = _mean_jacobian(own.nonlinear, inputs[name]) if own.nonlinear else 0
        found[name] = own.projection @ ((own.linear + bent) @ output)
    return found


def _mean_jacobian(perceptron: Perceptron, inputs: Floats) -> Floats:
    """Return inputs by outputs, averaged over the rows that are not NaN."""
    values, gains = inputs[~np.isnan(inputs[:, 0])], []
    for step in perceptron.steps:
        gains.append(_gain(step, values))
        values = Perceptron((step,))(values)
    if not gains:
        return np.eye(inputs.shape[1])
    back = np.eye(values.shape[1])[None]
    for step, gain in zip(perceptron.steps[:0:-1], gains[:0:-1], strict=True):
        back = step.weight @ (gain[:, :, None] * back)
    # The first step is the wide one, so the patients are averaged before it.
    return np.asarray(perceptron.steps[0].weight @ (gains[0][:, :, None] * back).mean(axis=0))


def _gain(step: DenseStep, values: Floats) -> Floats:
    """The slope of the step's activation, by row and output."""
    if step.activation == "linear":
        return np.ones((1, len(step.bias)))
    above, below = (
        Perceptron((DenseStep(step.weight, step.bias.astype(float) + nudge, step.activation),))
        for nudge in (_NUDGE, -_NUDGE)
    )
    return (above(values) - below(values)) / (2 * _NUDGE)


def _of_network(
    network: Network, inputs: Mapping[str, Floats], output: Floats
) -> dict[str, Floats]:
    """Differentiate the patients' summed coordinates by a shift that all of them share."""
    import torch

    has = np.column_stack([~np.isnan(inputs[name][:, 0]) for name in network.layers])
    cells = [np.nan_to_num(inputs[name]).astype(network._precision) for name in network.layers]
    present = torch.from_numpy(has.astype(network._precision))
    with torch.enable_grad():
        shifts = [present.new_zeros(own.shape[1], requires_grad=True) for own in cells]
        layers = {
            name: torch.from_numpy(own) + mask[:, None] * shift
            for name, own, mask, shift in zip(network.layers, cells, present.T, shifts, strict=True)
        }
        codes = torch.hstack([member.encode(dict(layers), present) for member in network._members])
        totals = codes.sum(dim=0).double() @ torch.from_numpy(output.astype(np.float64))
        by_axis = [
            torch.autograd.grad(total, shifts, retain_graph=True, materialize_grads=True)
            for total in totals
        ]
    found = {}
    for place, (name, reader) in enumerate(network.readers.items()):
        matrix = np.column_stack([own[place].numpy() for own in by_axis])
        matrix *= reader.scale / max(has[:, place].sum(), 1)
        found[name] = matrix if reader.basis is None else reader.basis @ matrix
    return found
