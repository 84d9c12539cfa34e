"""Builds the PyTorch twin of an rkhsnet model file, in PyTorch's fastest exact form."""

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
        case "relu":
            return nn.ReLU(inplace=True)
        case "sigmoid":
            return nn.Sigmoid()
        case "dense":
            return Dense(x[0].numel(), settings["units"])
    raise ValueError(f"no PyTorch twin for the layer {kind}")


def load(path: Path) -> tuple[nn.Module, tuple[int, int]]:
    """The network, and the shape of one window."""
    with safe_open(path, "pt") as file:
        model = json.loads(file.metadata()["model"])
        shape = (model["channels"], model["window"])
        x = torch.zeros(2, *shape)
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        for position, layer in enumerate(model["layers"]):
            number = sum(other["type"] == layer["type"] for other in model["layers"][: position + 1])
            layers[f"{layer['type']}_{number}"] = module = make_layer(layer["type"], layer["settings"], x)
            x = module(x)
        network = nn.Sequential(layers)
        network.load_state_dict({name: file.get_tensor(name) for name in network.state_dict()})
    return network, shape
