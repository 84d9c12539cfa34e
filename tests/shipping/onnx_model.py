"""Runs an exported model in ONNX Runtime, OpenVINO or OpenCV."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from openvino_c import run_openvino


def run_graph(path: Path, given: dict[str, np.ndarray], runtime: str) -> dict[str, np.ndarray]:
    """Each output by its name."""
    graph = onnx.load(path).graph
    inputs = {each.name: np.ascontiguousarray(given[each.name], np.float32) for each in graph.input}
    names = [each.name for each in graph.output]
    if runtime == "OpenVINO":
        return run_openvino(path, inputs, names)
    if runtime == "OpenCV":
        net = cv2.dnn.readNetFromONNX(str(path))
        for name, values in inputs.items():
            net.setInput(values, name)
        return dict(zip(names, net.forward(names), strict=True))
    return dict(zip(names, onnxruntime.InferenceSession(path).run(None, inputs), strict=True))


def run_onnx(
    path: Path, signals: np.ndarray, rpm: float | np.ndarray, runtime: str = "ONNX Runtime"
) -> dict[str, np.ndarray]:
    """For the windows of some [channel, time] signals."""
    _, channels, window = (side.dim_value for side in onnx.load(path).graph.input[0].type.tensor_type.shape.dim)
    windows = signals[:, : signals.shape[1] // window * window].reshape(channels, -1, window).transpose(1, 0, 2)
    return run_graph(path, {"samples": windows, "rpm": np.resize(rpm, len(windows))}, runtime)
