"""Negative log-likelihoods, for the ridge models and the networks alike.

Each takes scores of any number of models by outputs by rows, the targets as rows by columns, and
each model's weight for each row. It returns a sum for each model.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from omicsnet.prepare.target import TargetKind

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


def cox_loss(scores: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """Cox's partial likelihood with Breslow's ties. The target's columns are time and event."""
    order = target[:, 0].argsort(descending=True)
    earliness, event = -target[order, 0], target[order, 1]
    risk, weights = scores[..., 0, order], weights[..., order]
    risk = risk - risk.detach().amax(dim=-1, keepdim=True)
    last_tied = torch.searchsorted(earliness, earliness, right=True) - 1
    at_risk = (risk.exp() * weights).cumsum(dim=-1)[..., last_tied]
    return (weights * event * (at_risk.clamp(min=1e-30).log() - risk)).sum(dim=-1)


def squared_loss(scores: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """Half the squared error, over the cells of the target that are not NaN."""
    errors = (scores - target.T.nan_to_num()) * target.T.isfinite()
    return (errors.square().sum(dim=-2) * weights).sum(dim=-1) / 2


def class_loss(scores: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """The cross-entropy. The target has an indicator of each class."""
    return -((scores.log_softmax(dim=-2) * target.T).sum(dim=-2) * weights).sum(dim=-1)


LOSSES: dict[TargetKind, Loss] = {"classes": class_loss, "risk": cox_loss, "numbers": squared_loss}
