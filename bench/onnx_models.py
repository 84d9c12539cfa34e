"""Builds ONNX Runtime sessions for one window from a PyTorch twin."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import nn
from torch_models import Denoiser, Dense

Array = np.typing.NDArray[np.float32]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | torch.Tensor, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, values: torch.Tensor) -> str:
        self.constants.append(numpy_helper.from_array(values.detach().numpy(), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


def add_layer(graph: Graph, layer: nn.Module, x: str) -> str:
    match layer:
        case Denoiser():  # For inference, H is one constant matrix.
            return graph.add("MatMul", x, layer(torch.eye(len(layer.values))))
        case nn.Conv1d():
            span = (layer.kernel_size[0] - 1) * layer.dilation[0]
            pads = [span // 2, span - span // 2] if layer.padding == "same" else layer.padding * 2
            settings = {"strides": layer.stride, "dilations": layer.dilation, "pads": pads}
            return graph.add("Conv", x, layer.weight, layer.bias, **settings)
        case nn.BatchNorm1d():
            values = (layer.weight, layer.bias, layer.running_mean, layer.running_var)
            return graph.add("BatchNormalization", x, *values, epsilon=layer.eps)
        case nn.MaxPool1d():
            return graph.add("MaxPool", x, kernel_shape=[layer.kernel_size], strides=[layer.stride])
        case nn.ReLU():
            return graph.add("Relu", x)
        case Dense():
            return graph.add("Gemm", graph.add("Flatten", x), layer.weight, layer.bias, transB=1)
    raise ValueError(f"no ONNX form for the layer {layer}")


def runner(network: nn.Sequential, window: Array, classes: int) -> Callable[[], Array]:
    """Runs on one thread with all graph optimizations, and with its input and output bound beforehand."""
    graph = Graph()
    x = "window"
    for layer in network:
        x = add_layer(graph, layer, x)
    logits = np.zeros((1, classes), np.float32)
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, values.shape)]
        for name, values in (("window", window), (x, logits))
    ]
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "twin", *ends, graph.constants), opset_imports=[helper.make_opsetid("", 17)]
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    binding.bind_cpu_input("window", window)
    binding.bind_output(x, "cpu", 0, np.float32, logits.shape, logits.ctypes.data)

    def run() -> Array:
        session.run_with_iobinding(binding)
        return logits

    return run
