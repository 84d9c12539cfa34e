"""Runs an exported model in ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime


def run_onnx(path: Path, signals: np.ndarray, rpm: float | np.ndarray) -> dict[str, np.ndarray]:
    """Each output by its name, for the windows of some [channel, time] signals."""
    session = onnxruntime.InferenceSession(path)
    _, channels, window = session.get_inputs()[0].shape
    windows = signals[:, : signals.shape[1] // window * window].reshape(channels, -1, window).transpose(1, 0, 2)
    given = {"samples": windows, "rpm": np.resize(rpm, len(windows))}
    outputs = session.run(None, {each.name: given[each.name].astype(np.float32) for each in session.get_inputs()})
    return {each.name: values for each, values in zip(session.get_outputs(), outputs, strict=True)}
