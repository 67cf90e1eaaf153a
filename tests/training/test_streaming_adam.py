import copy
import io

import pytest
import torch
from torch import nn

from omicsnet.encoders.dense import dense_stack
from omicsnet.encoders.streaming import StreamingLinear
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.training.streaming_adam import StreamingAdam

RELU, LINEAR = (AutoencoderSettings(activation=name) for name in ("relu", "linear"))


def torch_adam(layers, lr, weight_decay):
    weights = {"params": [layer.weight for layer in layers], "weight_decay": weight_decay}
    biases = {"params": [layer.bias for layer in layers]}
    return torch.optim.Adam([weights, biases], lr, fused=True)


def trained_both_ways(start, batches, weight_decay):
    for kind in (StreamingAdam, torch_adam):
        network = copy.deepcopy(start)
        layers = [part for part in network if isinstance(part, nn.Linear)]
        optimiser = kind(layers, lr=0.01, weight_decay=weight_decay)
        for inputs, target in batches:
            optimiser.zero_grad()
            nn.functional.mse_loss(network(inputs), target).backward()
            optimiser.step()
        yield network.state_dict()


@pytest.mark.parametrize("weight_decay", [0, 0.01])
def test_it_takes_the_steps_of_torchs_adam(weight_decay):
    torch.manual_seed(0)
    start = dense_stack([37, 70, 5, 37], RELU, linear_end=True, linear=StreamingLinear)
    batches = [(x, x) for x in torch.randn(45, 37).split(11)]  # the last batch is one patient

    ours, theirs = trained_both_ways(start, batches * 3, weight_decay)

    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)
    assert not torch.allclose(ours["0.weight"], start[0].weight, atol=1e-2)


@pytest.mark.parametrize("weight_decay", [0, 0.01])
def test_inputs_that_rest_for_long_and_then_wake_end_where_torchs_do(weight_decay):
    torch.manual_seed(0)
    start = dense_stack([9, 6], LINEAR, linear=StreamingLinear)
    inputs, targets = torch.randn(460, 8, 9), torch.randn(460, 8, 6)
    inputs[30:450, :, 2:7] = 0
    inputs[200] = 0

    ours, theirs = trained_both_ways(start, list(zip(inputs, targets, strict=True)), weight_decay)

    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


def trained_in_turn(*kinds):
    """Each optimiser goes on from a checkpoint of the one before, while inputs rest and wake."""
    torch.manual_seed(0)
    inputs, targets, file = torch.randn(600, 8, 9), torch.randn(600, 8, 6), io.BytesIO()
    inputs[30:450, :, 2:7] = 0
    for kind, steps in zip(kinds, torch.arange(600).chunk(len(kinds)), strict=True):
        network = dense_stack([9, 6], LINEAR, linear=StreamingLinear)
        optimiser = kind([network[0]], lr=0.01, weight_decay=0)
        if file.tell():
            weights, state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
            network.load_state_dict(weights)
            optimiser.load_state_dict(state)
        for step in steps:
            optimiser.zero_grad()
            nn.functional.mse_loss(network(inputs[step]), targets[step]).backward()
            optimiser.step()
        torch.save((network.state_dict(), optimiser.state_dict()), file := io.BytesIO())
    return network.state_dict()


@pytest.mark.parametrize(
    "kinds",
    [
        (StreamingAdam, torch_adam),
        (torch_adam, StreamingAdam),
        (StreamingAdam, torch_adam, StreamingAdam),
    ],
)
def test_it_and_torchs_adam_go_on_from_each_others_checkpoints(kinds):
    expected = trained_in_turn(torch_adam)

    torch.testing.assert_close(trained_in_turn(*kinds), expected, atol=1e-4, rtol=0)


def test_it_goes_on_from_its_own_checkpoints_exactly():
    whole, resumed = trained_in_turn(StreamingAdam), trained_in_turn(*[StreamingAdam] * 3)

    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
