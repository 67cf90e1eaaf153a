import copy

import pytest
import torch
from torch import nn

from omicsnet.networks.dense import dense_stack
from omicsnet.networks.streaming import StreamingLinear
from omicsnet.training.streaming_adam import StreamingAdam


def torch_adam(layers, lr, weight_decay):
    weights = {"params": [layer.weight for layer in layers], "weight_decay": weight_decay}
    return torch.optim.Adam([weights, {"params": [layer.bias for layer in layers]}], lr)


@pytest.mark.parametrize("weight_decay", [0, 0.01])
def test_it_takes_the_steps_of_torchs_adam(weight_decay):
    torch.manual_seed(0)
    start = dense_stack([37, 70, 5, 37], "relu", linear_end=True, linear=StreamingLinear)
    batches = torch.randn(45, 37).split(11)  # the last batch is one patient
    trained = []
    for kind in (StreamingAdam, torch_adam):
        network = copy.deepcopy(start)
        layers = [part for part in network if isinstance(part, nn.Linear)]
        optimiser = kind(layers, lr=0.01, weight_decay=weight_decay)
        for batch in batches * 3:
            optimiser.zero_grad()
            nn.functional.mse_loss(network(batch), batch).backward()
            optimiser.step()
        trained.append(network.state_dict())

    torch.testing.assert_close(*trained, atol=1e-4, rtol=1e-3)
    assert not torch.allclose(trained[0]["0.weight"], start[0].weight, atol=1e-2)
