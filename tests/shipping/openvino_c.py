"""Runs an ONNX file through OpenVINO's C library, since conda-forge has no Python package of it."""

import ctypes
import sys
from pathlib import Path

import numpy as np

LIBRARY = ctypes.CDLL(str(min(Path(sys.prefix, "lib").glob("libopenvino_c.so*"))))
LIBRARY.ov_get_last_err_msg.restype = ctypes.c_char_p


class Shape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int64), ("dims", ctypes.POINTER(ctypes.c_int64)))


def call(name: str, *arguments: object) -> None:
    if getattr(LIBRARY, f"ov_{name}")(*arguments) != 0:
        raise RuntimeError(LIBRARY.ov_get_last_err_msg().decode())


def get(name: str, *arguments: object, then: tuple = ()) -> ctypes.c_void_p:
    result = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(result), *then)
    return result


def values_of(tensor: ctypes.c_void_p) -> np.ndarray:
    call("tensor_get_shape", tensor, ctypes.byref(shape := Shape()))
    data = ctypes.cast(get("tensor_data", tensor), ctypes.POINTER(ctypes.c_float))
    return np.ctypeslib.as_array(data, shape.dims[: shape.rank])


def run_openvino(path: Path, inputs: dict[str, np.ndarray], outputs: list[str]) -> dict[str, np.ndarray]:
    precision = (b"INFERENCE_PRECISION_HINT", b"f32")  # On some processors it would otherwise work in bfloat16.
    core = get("core_create")
    model = get("core_compile_model_from_file", core, bytes(path), b"CPU", ctypes.c_size_t(2), then=precision)
    request = get("compiled_model_create_infer_request", model)
    for name, values in inputs.items():
        tensor = get("infer_request_get_tensor", request, name.encode())
        call("tensor_set_shape", tensor, Shape(values.ndim, (ctypes.c_int64 * values.ndim)(*values.shape)))
        values_of(tensor)[...] = values
    call("infer_request_infer", request)
    results = {name: values_of(get("infer_request_get_tensor", request, name.encode())).copy() for name in outputs}
    LIBRARY.ov_infer_request_free(request)
    LIBRARY.ov_compiled_model_free(model)
    return results
