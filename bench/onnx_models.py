"""Builds ONNX Runtime sessions for one window from a PyTorch twin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import nn
from torch_models import Denoiser, Dense


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | torch.Tensor, **attributes: object) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        node = helper.make_node(operator, names, [output])
        node.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
        self.nodes.append(node)
        return output

    def constant(self, values: torch.Tensor) -> str:
        self.constants.append(numpy_helper.from_array(values.detach().numpy(), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


@dataclass(frozen=True)
class Form:
    """Which of several equal graphs to build."""

    images: bool  # Signals as [1, channels, 1, length], which reaches the kernels for 2-D convolution.
    taps: bool  # The denoiser as a filter and two corners, and not as one matrix.

    def sizes(self, size: int) -> list[int]:
        return [1, size] if self.images else [size]

    def pads(self, left: int, right: int) -> list[int]:
        return [0, left, 0, right] if self.images else [left, right]

    def shaped(self, values: torch.Tensor) -> torch.Tensor:
        return values.unsqueeze(2) if self.images else values


def add_denoiser(graph: Graph, matrix: torch.Tensor, x: str, form: Form) -> str:
    if not form.taps:
        return graph.add("MatMul", x, matrix)
    middle = len(matrix) // 2
    reach = int((matrix[middle, middle:].abs() > 2e-6 * matrix[middle, middle]).nonzero().max())
    taps = matrix[middle, middle - reach : middle + reach + 1]
    inner = graph.add("Conv", x, form.shaped(taps[None, None]))
    last = torch.tensor([-1])
    start = graph.add("Slice", x, torch.tensor([0]), torch.tensor([2 * reach]), last)
    end = graph.add("Slice", x, torch.tensor([-2 * reach]), torch.tensor([len(matrix)]), last)
    start = graph.add("MatMul", start, matrix[: 2 * reach, :reach])
    end = graph.add("MatMul", end, matrix[-2 * reach :, -reach:])
    return graph.add("Concat", start, inner, end, axis=-1)


def add_layer(graph: Graph, layer: nn.Module, x: str, form: Form) -> str:
    match layer:
        case Denoiser():
            return add_denoiser(graph, layer(torch.eye(len(layer.values))), x, form)
        case nn.Conv1d():
            span = (layer.kernel_size[0] - 1) * layer.dilation[0]
            pads = form.pads(*((span // 2, span - span // 2) if layer.padding == "same" else layer.padding * 2))
            settings = {"strides": form.sizes(*layer.stride), "dilations": form.sizes(*layer.dilation), "pads": pads}
            return graph.add("Conv", x, form.shaped(layer.weight), layer.bias, **settings)
        case nn.BatchNorm1d():
            values = (layer.weight, layer.bias, layer.running_mean, layer.running_var)
            return graph.add("BatchNormalization", x, *values, epsilon=layer.eps)
        case nn.MaxPool1d():
            return graph.add("MaxPool", x, kernel_shape=form.sizes(layer.kernel_size), strides=form.sizes(layer.stride))
        case nn.ReLU():
            return graph.add("Relu", x)
        case Dense():
            return graph.add("Gemm", graph.add("Flatten", x), layer.weight, layer.bias, transB=1)
    raise ValueError(f"no ONNX form for the layer {layer}")


def runner(
    network: nn.Sequential, window: NDArray[np.float32], classes: int, form: Form
) -> Callable[[], NDArray[np.float32]]:
    """Runs on one thread with all graph optimizations, and with its input and output bound beforehand."""
    window = window[:, :, None] if form.images else window
    graph = Graph()
    x = "window"
    for layer in network:
        x = add_layer(graph, layer, x, form)
    logits = np.zeros((1, classes), np.float32)
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, values.shape)]
        for name, values in (("window", window), (x, logits))
    ]
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "twin", ends[0], ends[1], graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    binding.bind_cpu_input("window", window)
    binding.bind_output(x, "cpu", 0, np.float32, logits.shape, logits.ctypes.data)

    def run() -> NDArray[np.float32]:
        session.run_with_iobinding(binding)
        return logits

    return run
