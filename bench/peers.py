"""Times rkhsnet and its peers in turn, after checking that both compute the same numbers."""

import argparse
import ctypes
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Read when the libraries load.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
os.environ["JAX_CPU_ENABLE_ASYNC_DISPATCH"] = "false"

import jax
import jax_models
import numpy as np
import onnx_models
import onnxruntime
import program
import scipy.linalg
import scipy.signal
import sklearn_models
import timing
import torch
import torch_models

ROUNDS = 7

Case = dict[str, Any]
Work = Callable[[], object]


def require_same(case: Case, theirs: np.typing.ArrayLike, tolerance: float) -> None:
    ours = np.array(case["results"])
    error = np.linalg.norm(ours - np.ravel(theirs)) / np.linalg.norm(ours)
    if not error < tolerance:
        raise SystemExit(f"{case['name']}: rkhsnet and its peer differ by {error:.2g} of the result")


def torch_step(case: Case, folder: Path) -> timing.Timer:
    network, shape = torch_models.load(folder / f"{case['name']}.safetensors")
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    inputs = torch.tensor(case["inputs"]).reshape(-1, *shape)
    step = partial(torch_models.step, network, optimizer, inputs, torch.tensor(case["labels"]))
    # Adam's first steps follow the sign of each gradient, and so they magnify the rounding of those near zero.
    require_same(case, [step() for _ in case["results"]], 1e-3)
    return partial(timing.seconds_for, step, program.SECONDS)


def jax_step(case: Case, folder: Path) -> timing.Timer:
    """The quickest of its layouts."""
    network, shape = torch_models.load(folder / f"{case['name']}.safetensors")
    inputs = torch.tensor(case["inputs"]).reshape(-1, *shape)
    timers = []
    for layout in jax_models.LAYOUTS:
        step = jax_models.stepper(network, inputs, torch.tensor(case["labels"]), layout)
        require_same(case, [step() for _ in case["results"]], 1e-3)
        timers.append(partial(timing.seconds_for, step, program.SECONDS))
    return min(timers, key=lambda timer: timer())


def mlpack_step(case: Case, folder: Path) -> timing.Timer | None:
    """Built against the mlpack and the OpenBLAS of the environment MLPACK, or else of this Python."""
    name = case["name"].removeprefix("step-")
    if name not in ("cnn", "kae"):
        return None
    prefix, built = Path(os.environ.get("MLPACK", sys.prefix)), folder / "mlpack-steps"
    if not built.exists():
        flags = ["-std=c++17", "-O3", "-march=native", "-DNDEBUG", "-DARMA_DONT_USE_WRAPPER", f"-I{prefix}/include"]
        libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lopenblas"]
        source = Path(__file__).parent / "mlpack/steps.cpp"
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", built, *libraries], check=True)
    return lambda: float(subprocess.run([built, name, str(program.SECONDS)], capture_output=True, check=True).stdout)


def scipy_resample(case: Case, _folder: Path) -> timing.Timer:
    """With the same filter as ours. The check leaves out the ends, where the signal's mirror image counts."""
    up, down = Fraction(int(case["rates"][1]), int(case["rates"][0])).as_integer_ratio()
    taps = scipy.signal.firwin(2 * 66 * down + 1, 0.96 / down, window=("kaiser", 8.2))
    inner = slice(100, -100)
    theirs = scipy.signal.resample_poly(case["inputs"], up, down, window=taps)[inner]
    require_same({**case, "results": case["results"][inner]}, theirs, 1e-4)
    signal = np.cos(np.arange(10_000_000.0))
    return partial(timing.seconds_for, partial(scipy.signal.resample_poly, signal, up, down, window=taps))


def onnx_window(case: Case, folder: Path, tuned: bool) -> timing.Timer:
    """The graph as an exporter writes it, or else the quickest of several equal ones."""
    network, shape = torch_models.load(folder / f"{case['name']}.safetensors")
    window = np.array(case["inputs"], np.float32).reshape(1, *shape)
    timers = []
    for images, taps in itertools.product({False, tuned}, repeat=2):
        run = onnx_models.runner(network.eval(), window, len(case["results"]), onnx_models.Form(images, taps))
        require_same(case, run(), 1e-5)
        timers.append(partial(timing.seconds_for, run, program.SECONDS))
    return min(timers, key=lambda timer: timer())


def lapack_denoise(case: Case, _folder: Path) -> timing.Timer:
    """Banded Cholesky in float and in place, with the same band as ours. Filling the matrix is not timed."""
    x = np.array(case["inputs"], np.float32)
    lags = np.arange(np.ceil(np.sqrt(-2 * case["sigma2"] * np.log(1e-7))) + 1)
    column = np.exp(-(lags**2) / (2 * case["sigma2"])) + case["lambda"] * (lags == 0)
    bands = np.empty((len(lags), len(x)), np.float32, order="F")
    z = np.empty_like(x)

    def solve() -> None:
        solution = scipy.linalg.solveh_banded(bands, x, overwrite_ab=True, lower=True, check_finite=False)
        np.subtract(x, np.float32(case["lambda"]) * solution, out=z)

    def timer() -> float:
        bands[:] = column[:, None]
        return timing.seconds_for(solve)

    timer()
    require_same(case, z, 1e-5)
    return timer


def torch_run(model: Path, counts: dict[str, Any]) -> Work:
    """A training run with as many windows and epochs as ours. Its windows are already cut and scaled."""
    network, shape = torch_models.load(model)
    fixed = sum(
        isinstance(layer, torch_models.GramRow | torch_models.Standardise | torch_models.RejectCommonMode)
        for layer in network
    )
    front, rest = network[:fixed], network[fixed:]
    sizes = (counts["train_windows"], counts["validation_windows"], counts["test"]["windows"])
    sets = [(torch.randn(size, *shape), torch.randint(len(counts["test"]["labels"]), (size,))) for size in sizes]

    def score(inputs: torch.Tensor, labels: torch.Tensor) -> float:
        with torch.inference_mode():
            return float(torch.nn.functional.cross_entropy(torch.cat([rest(x) for x in inputs.split(64)]), labels))

    def run() -> None:
        (inputs, labels), validation, test = ((front(x), y) for x, y in sets)
        optimizer = torch.optim.Adam(rest.parameters(), fused=True)
        for _ in range(counts["epochs"]):
            rest.train()
            for batch in torch.randperm(len(inputs)).split(64):
                torch_models.step(rest, optimizer, inputs[batch], labels[batch])
            rest.eval()
            score(*validation)
        score(*test)

    return run


def compare_cases(build: Path, folder: Path) -> None:
    subprocess.run([build / "bench/cases", folder], check=True)
    exported = json.loads((folder / "cases.json").read_text())
    peak = max(run["operations"] / run["real_time"] * 1e6 for run in (program.measure(build, "peak") for _ in range(3)))
    print(f"{timing.processor()}; {exported['simd']}; measured peak of one core: {peak / 1e9:.0f} GFLOP/s")
    print(f"JAX {jax.__version__}, PyTorch {torch.__version__}")
    print(f"ONNX Runtime {onnxruntime.__version__}, SciPy {scipy.__version__}")
    print(f"Float, one thread; medians of {ROUNDS} rounds")

    def share_of_peak(case: Case, seconds: float) -> str:
        return f"{case['operations'] / seconds / peak:.0%}" if "operations" in case else ""

    for kind, title, peer, prepare in (
        ("step", "training step", "JAX", jax_step),
        ("step", "training step", "PyTorch", torch_step),
        ("step", "training step", "mlpack", mlpack_step),
        ("window", "one window, plain graph", "ONNX Runtime", partial(onnx_window, tuned=False)),
        ("window", "one window, tuned graph", "ONNX Runtime", partial(onnx_window, tuned=True)),
        ("denoise", "a million samples", "LAPACK", lapack_denoise),
        ("resample", "10⁷ samples, 25.6 to 12 kHz", "SciPy", scipy_resample),
    ):
        timing.header(title, "rkhsnet", peer, "share of peak" if kind == "step" else "")
        for case in (case for case in exported["cases"] if case["name"].startswith(kind)):
            ours = partial(program.time_case, build, case["name"])
            if theirs := prepare(case, folder):
                timing.row(case["name"].removeprefix(kind + "-"), ours, theirs, ROUNDS, partial(share_of_peak, case))


def compare_runs(build: Path, folder: Path) -> None:
    """Our time is that of the whole process, from reading the files to saving the model."""
    timing.header("whole run, simulated data", "rkhsnet train", "PyTorch")
    dense = ["--pretrain-epochs", "0", "--optimizer", "adam"]
    for name, window, classes, epochs, options in (
        ("cnn", 500, 6, 200, []),
        ("rkhs-cnn", 500, 6, 200, ["--sigma2", "10"]),
        ("rkhs-dbn", 500, 6, 200, ["--sigma2", "10", *dense]),
        ("wdcnn", 2048, 10, 40, []),
        ("kae", 1200, 10, 50, ["--input", "raw", *dense]),
    ):
        model = folder / "model.safetensors"
        command = [build / "rkhsnet", "train", program.simulate(folder / name, classes, 300 * window), "-o", model]
        command += ["--model", name, "--window", window, "--hop", window, "--epochs", epochs, "--patience", 0]
        ours = partial(program.run, *command, "--threads", 1, *options)
        theirs = torch_run(model, ours())
        timing.row(name, partial(timing.seconds_for, ours), partial(timing.seconds_for, theirs), 3)


def compare_default_model(build: Path, folder: Path) -> None:
    """Our time is that of the whole process. The peers get their windows of 2,048 already cut, as in the tasks."""
    paths = program.recordings(folder / "default", 9, 4, 120_000)
    np.save(long := folder / "long.npy", signal := program.vibration(2000 * 2048, 1, 0, len(paths)))
    cut = [np.lib.stride_tricks.sliding_window_view(np.load(path)[:, 0], 2048)[::2048] for path in paths]
    labels = [path.parent.name for path, windows in zip(paths, cut, strict=True) for _ in windows]
    windows = sklearn_models.Windows(np.concatenate(cut), labels, [])
    model, options = folder / "default.safetensors", ["--rate", 12000, "--rpm", 1800, "--threads", 1]
    train = partial(program.run, build / "rkhsnet", "train", folder / "default", "-o", model, *options)
    predict = partial(program.run, build / "rkhsnet", "predict", model, long, *options)
    for name in (name for name in sklearn_models.NAMES if name != "minirocket" or find_spec("aeon")):
        timing.header("the default model", "rkhsnet", name)
        fit = partial(sklearn_models.fitted, name, windows, 0)
        label = partial(fit(), signal.reshape(-1, 2048).astype(float))
        for work, ours, theirs in (("train, 36 x 10 s", train, fit), ("predict, 341 s", predict, label)):
            timing.row(work, partial(timing.seconds_for, ours), partial(timing.seconds_for, theirs), 3)


def compare_text(build: Path, folder: Path) -> None:
    """Our time is that of the whole of `rkhsnet inspect`, which also finds the layout and measures each channel."""
    timing.header("reading text", "rkhsnet", "numpy.loadtxt", "rkhsnet")
    signals = np.random.default_rng(0).standard_normal((1_000_000, 3))
    timed = np.column_stack([np.arange(len(signals)) / 25600, signals])
    path = folder / "table.csv"

    def numpy_rms(delimiter: str) -> float:
        text = path.read_text().replace(",", ".") if delimiter == ";" else None
        table = np.loadtxt(io.StringIO(text) if text else path, delimiter=delimiter, ndmin=2)
        return float(np.sqrt(np.mean(table[:, -1] ** 2)))

    for name, table, digits, delimiter in (
        ("one column, 3 decimals", signals.ravel(), "%.3f", ","),
        ("time and three sensors", timed, "%.6f", ","),
        ("with decimal commas", timed, "%.6f", ";"),
        ("all 17 digits", timed, "%.16e", "\t"),
    ):
        np.savetxt(path, table, digits, delimiter)
        if delimiter == ";":
            path.write_text(path.read_text().replace(".", ","))
        ours, theirs = partial(program.run, build / "rkhsnet", "inspect", path), partial(numpy_rms, delimiter)
        require_same({"name": name, "results": [ours()["channels"][-1]["rms"]]}, theirs(), 1e-12)
        timers = partial(timing.seconds_for, ours), partial(timing.seconds_for, theirs)
        timing.row(name, *timers, 5, lambda seconds: f"{path.stat().st_size / seconds / 1e6:.0f} MB/s")


def keep_freed_memory() -> None:
    """By default glibc returns large blocks to the system, and a PyTorch step then faults their pages in again."""
    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 1 << 30)
        mallopt(mmap_threshold, 32 << 20)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run peers", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parts = {"cases": compare_cases, "runs": compare_runs, "default": compare_default_model, "text": compare_text}
    parser.add_argument(
        "--only", choices=parts, help="the steps, windows and denoising; the whole runs; the default model; or reading"
    )
    parser.add_argument("--stock-malloc", action="store_true", help="leave the peers' allocator as it comes")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Using padding='same'")
    if not arguments.stock_malloc:
        keep_freed_memory()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # XLA has a thread for each core that it may use.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as folder:
        for name, part in parts.items():
            if arguments.only in (None, name):
                part(arguments.build, Path(folder))


if __name__ == "__main__":
    main()
