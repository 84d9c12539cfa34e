"""Builds the PyTorch twin of an rkhsnet model file, for eager mode."""

import json
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import nn


class Denoiser(nn.Module):
    """Two products with the eigenvectors of K, which are computed once."""

    def __init__(self, length: int, sigma2: float, alpha: int) -> None:
        super().__init__()
        time = torch.arange(length, dtype=torch.float64)
        values, vectors = torch.linalg.eigh(torch.exp(-((time[:, None] - time) ** 2) / (2 * sigma2)))
        self.values = values.clamp(min=0).float()
        self.vectors = vectors.float().contiguous()
        self.alpha = alpha
        self.gamma = nn.Parameter(torch.zeros(1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x @ self.vectors * (self.values / (self.values + torch.exp(self.gamma**self.alpha)))) @ self.vectors.T


class Dense(nn.Linear):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x.flatten(1))


class GramRow(nn.Module):
    """With the Gaussian kernel."""

    def __init__(self, centres: int, inputs: int) -> None:
        super().__init__()
        self.centres = nn.Buffer(torch.zeros(centres, inputs))
        self.parameter = nn.Buffer(torch.ones(1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.exp(torch.cdist(x.flatten(1), self.centres).square() / (-2 * self.parameter**2))[:, :, None]


class Standardise(nn.Module):
    def __init__(self, shape: torch.Size) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(shape))
        self.scale = nn.Buffer(torch.ones(shape))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x - self.mean) * self.scale


class RejectCommonMode(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.share = nn.Buffer(torch.zeros(1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x - self.share * x.mean((1, 2), keepdim=True)


def make_layer(kind: str, settings: dict[str, Any], x: torch.Tensor) -> nn.Module:
    match kind:
        case "rkhs_denoiser":
            return Denoiser(x.shape[2], settings["sigma2"], settings["alpha"])
        case "conv1d":
            padding = "same" if settings["same"] else settings["left"]
            sizes = (settings["filters"], settings["kernel"], settings["stride"])
            return nn.Conv1d(x.shape[1], *sizes, padding, settings["dilation"])
        case "max_pool1d":
            return nn.MaxPool1d(settings["size"], settings["stride"] or None)
        case "avg_pool1d":
            return nn.AvgPool1d(settings["size"], settings["stride"] or None)
        case "batch_norm1d":
            return nn.BatchNorm1d(x.shape[1], settings["epsilon"], settings["momentum"])
        case "relu":
            return nn.ReLU(inplace=True)
        case "sigmoid":
            return nn.Sigmoid()
        case "dense":
            return Dense(x[0].numel(), settings["units"])
        case "gram_row":
            return GramRow(settings["centres"], x[0].numel())
        case "reject_common_mode":
            return RejectCommonMode()
        case "standardise":
            return Standardise(x.shape[1:])
    raise ValueError(f"no PyTorch twin for the layer {kind}")


def load(path: Path) -> tuple[nn.Sequential, tuple[int, int]]:
    """The network, and the shape of one window."""
    with safe_open(path, "pt") as file:
        model = json.loads(file.metadata()["model"])
        shape = (model["channels"], model["window"])
        x = torch.zeros(2, *shape)
        layers: list[tuple[str, nn.Module]] = []
        for position, layer in enumerate(model["layers"]):
            number = sum(other["type"] == layer["type"] for other in model["layers"][: position + 1])
            module = make_layer(layer["type"], layer["settings"], x)
            x = module(x)
            # Pooling before a ReLU gives the same result from fewer values.
            early = isinstance(module, nn.MaxPool1d) and isinstance(layers[-1][1], nn.ReLU)
            layers.insert(position - early, (f"{layer['type']}_{number}", module))
        network = nn.Sequential(OrderedDict(layers))
        names = set(network.state_dict()) & set(file.keys())
        network.load_state_dict({name: file.get_tensor(name) for name in names}, strict=False)
    return network, shape


def step(network: nn.Module, optimizer: torch.optim.Optimizer, inputs: torch.Tensor, labels: torch.Tensor) -> float:
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(network(inputs), labels)
    loss.backward()
    optimizer.step()
    return float(loss.detach())
