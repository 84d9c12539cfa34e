"""Compiles a whole training step in JAX from a PyTorch twin, in each of several equal forms."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
import torch
from jax import Array, lax
from torch import nn
from torch_models import Denoiser, Dense

Weights = dict[str, Array]

# The order of a batch's axes: windows (n), time (t) and channels (c). With the windows last, a convolution is a sum of
# shifted products, and otherwise XLA's own.
LAYOUTS = ("ctn", "ntc", "nct")


def shifted(x: Array, axis: int, start: int, count: int, stride: int) -> Array:
    return lax.slice_in_dim(x, start, start + (count - 1) * stride + 1, stride, axis)


def convolve(layer: nn.Conv1d, weight: Array, x: Array, layout: str) -> Array:
    (taps,), (stride,), (dilation,) = layer.kernel_size, layer.stride, layer.dilation
    span = (taps - 1) * dilation
    pads = (span // 2, span - span // 2) if layer.padding == "same" else (int(layer.padding[0]),) * 2
    if layout != "ctn":
        names = layout.upper().replace("T", "W")
        return lax.conv_general_dilated(x, weight, (stride,), [pads], None, (dilation,), (names, "OIW", names))
    x = jnp.pad(x, ((0, 0), pads, (0, 0)))
    count = (x.shape[1] - span - 1) // stride + 1
    parts = [
        jnp.einsum("fc,ctn->ftn", weight[:, :, k], shifted(x, 1, k * dilation, count, stride)) for k in range(taps)
    ]
    return sum(parts[1:], parts[0])


def pool(layer: nn.MaxPool1d | nn.AvgPool1d, x: Array, axis: int) -> Array:
    size, stride = (each if isinstance(each, int) else each[0] for each in (layer.kernel_size, layer.stride))
    count = (x.shape[axis] - size) // stride + 1
    if stride != size and isinstance(layer, nn.MaxPool1d):
        sizes, strides = ([each if i == axis else 1 for i in range(x.ndim)] for each in (size, stride))
        return jnp.asarray(lax.reduce_window(x, -jnp.inf, lax.max, sizes, strides, "VALID"))
    pools = shifted(x, axis, 0, count * size, 1).reshape(*x.shape[:axis], count, size, *x.shape[axis + 1 :])
    return pools.max(axis + 1) if isinstance(layer, nn.MaxPool1d) else pools.mean(axis + 1)


def apply(layer: nn.Module, own: Weights, x: Array, layout: str) -> Array:
    """After a dense layer, x is [windows, units]."""
    layout = layout if x.ndim == len(layout) else "nc"
    by_channel = [-1 if axis == "c" else 1 for axis in layout]
    match layer:
        case Denoiser():
            values, vectors = jnp.array(layer.values.numpy()), jnp.array(layer.vectors.numpy())
            gains = values / (values + jnp.exp(own["gamma"] ** layer.alpha))
            spectral = layout.replace("t", "k")
            x = jnp.einsum(f"{layout},tk->{spectral}", x, vectors) * gains.reshape(
                [-1 if a == "t" else 1 for a in layout]
            )
            return jnp.einsum(f"{spectral},tk->{layout}", x, vectors)
        case nn.Conv1d():
            return convolve(layer, own["weight"], x, layout) + own["bias"].reshape(by_channel)
        case nn.MaxPool1d() | nn.AvgPool1d():
            return pool(layer, x, layout.index("t"))
        case nn.BatchNorm1d():
            axes = tuple(i for i, axis in enumerate(layout) if axis != "c")
            centred = x - x.mean(axes, keepdims=True)
            scale = own["weight"].reshape(by_channel) * lax.rsqrt((centred**2).mean(axes, keepdims=True) + layer.eps)
            return centred * scale + own["bias"].reshape(by_channel)
        case nn.ReLU():
            return jax.nn.relu(x)
        case nn.Sigmoid():
            return jax.nn.sigmoid(x)
        case Dense():
            if "t" in layout:
                x = jnp.einsum(f"{layout}->nct", x).reshape(x.shape[layout.index("n")], -1)
            return x @ own["weight"].T + own["bias"]
    raise ValueError(f"no JAX form for the layer {layer}")


def stepper(network: nn.Sequential, inputs: torch.Tensor, labels: torch.Tensor, layout: str) -> Callable[[], Array]:
    """Forward, backward and Adam's update as one program, which reuses its buffers. It returns the loss."""
    weights = [{name: jnp.array(p.detach().numpy()) for name, p in layer.named_parameters()} for layer in network]
    adam = optax.adam(1e-3)
    state: list[Any] = [weights, adam.init(weights)]
    batch = jnp.einsum(f"nct->{layout}", inputs.numpy()), jnp.array(labels.numpy())

    def loss(weights: list[Weights], x: Array, y: Array) -> Array:
        for layer, own in zip(network, weights, strict=True):
            x = apply(layer, own, x, layout)
        return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(x, y))

    @partial(jax.jit, donate_argnums=(0, 1))
    def update(weights: list[Weights], moments: optax.OptState, x: Array, y: Array) -> tuple[Any, Any, Array]:
        value, gradients = jax.value_and_grad(loss)(weights, x, y)
        changes, moments = adam.update(gradients, moments)
        return optax.apply_updates(weights, changes), moments, value

    def step() -> Array:
        state[0], state[1], value = update(*state, *batch)
        return jax.block_until_ready(value)

    return step
