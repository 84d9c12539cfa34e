"""Holds the exports of many models against ONNX Runtime, OpenVINO, OpenCV, a compiler and the safetensors package.

Usage: exports.py PROGRAM
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from onnx_model import run_graph, run_onnx

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.argv[1]).resolve()
LABELS = ['a"b\\', "*/ ??/ \\u0041 %s", "défaut 外圈"]
RPM = 1234.0
VARIANTS = [
    "rkhs-bands --channel x,y --window 500",
    "rkhs-bands --channel x --window 2048 --scale window --ignore-rpm",
    "rkhs-bands --channel x --window 8192 --geometry 9,7.94,39.04",
    "rkhs-cnn --channel x,y --window 500 --scale window",
    "rkhs-cnn --channel x --window 300 --terms 3",
    "cnn --channel x --window 500",
    "rkhs-dbn --channel y --window 60 --sigma2 100",
    "wdcnn --channel x,y --window 1100 --augment on",
    "spectrum --channel x,y --window 333",
    "dbn --channel x,y --window 301 --input stats",
    "sae --channel x,y --window 1190",
    "kae --channel x --window 1200",
    "kae --channel x,y --window 200 --input stats --kernel power-exponent",
    "kae --channel x --window 200 --input raw --kernel polynomial",
    "kae --channel x --window 200 --kernel linear",
]


def rkhsnet(folder: Path, *words: object) -> dict | list:
    done = subprocess.run(
        [PROGRAM, *map(str, words), "--json"], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def simulate(label: int, random: np.random.Generator, samples: int) -> np.ndarray:
    """Two channels, of which the second has a large offset. Two labels have impacts, as of a 6205 bearing's races."""
    time = np.arange(samples)
    period = 25600 * 60 / RPM / {1: 3.585, 2: 5.415}.get(label, 1)
    tone = np.sin((0.2 + 0.1 * label) * time) + (label in (1, 2)) * 30 * np.exp(-(time % period) / 15) * np.sin(
        2 * time
    )
    return (np.array([[0], [9.81]]) + 0.2 * tone + random.standard_normal((2, samples))).astype(np.float32)


def predicted(folder: Path, model: Path, signals: np.ndarray, rpm: float = RPM) -> list[dict]:
    np.save(folder / "signals.npy", signals.T.astype(np.float64))
    return rkhsnet(
        folder,
        "predict",
        model,
        "signals.npy",
        "--channel",
        "1,2"[: 2 * len(signals) - 1],
        "--rpm",
        rpm,
        "--per-window",
    )[0]["per_window"]


def check_onnx(folder: Path, model: Path, signals: np.ndarray) -> str:
    rkhsnet(folder, "export", model, "-o", path := folder / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    metadata = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    about = rkhsnet(folder, "inspect", model)
    assert json.loads(metadata["labels"]) == about["labels"]
    assert json.loads(metadata["rate"]) == about["rate"]
    assert safetensors.numpy.load_file(model)["check.output"].shape == (1, len(about["labels"]))

    speeds = np.array([RPM, 5 * RPM, RPM / 3])
    by_speed = [predicted(folder, model, signals, rpm) for rpm in speeds]
    ours = [by_speed[i % 3][i] for i in range(len(by_speed[0]))]
    runtimes = ["ONNX Runtime", "OpenVINO"] + ["OpenCV"] * about["model"].endswith("cnn")
    return ", ".join(f"{name} {check_runtime(name, path, about, signals, speeds, ours):.1e}" for name in runtimes)


def check_runtime(
    runtime: str, path: Path, about: dict, signals: np.ndarray, speeds: np.ndarray, ours: list[dict]
) -> float:
    outputs = run_onnx(path, signals, speeds, runtime)
    error = np.abs(next(iter(outputs.values())) - [list(window["probabilities"].values()) for window in ours]).max()
    assert error < 1e-4, error
    assert ("novelty" in outputs) == (ours[0]["novelty"] is not None)
    if "novelty" in outputs:
        # The graph raises the novelty of what the program doubts as flat, or for its speed.
        slowest, fastest = about["speeds"] or (0, np.inf)
        unusual = (speeds < slowest / 4) | (speeds > 4 * fastest)
        flat = [not np.ptp(signals[:, w["start"] : w["start"] + about["window"]], axis=1).any() for w in ours]
        raised = [flat[i] or unusual[i % 3] for i in range(len(ours))]
        expected = np.maximum([window["novelty"] for window in ours], 2 * np.array(raised, bool))
        np.testing.assert_allclose(outputs["novelty"], expected, rtol=2e-3)
    for bad in (np.nan, np.inf):
        damaged = signals.copy()
        damaged[-1, 5] = bad
        result = run_onnx(path, damaged, speeds, runtime)
        assert not result["probabilities"][0].any()
        assert "novelty" not in result or result["novelty"][0] > 1e30
        np.testing.assert_array_equal(result["probabilities"][1:], outputs["probabilities"][1:])
    if about["rpm"]:
        assert not run_onnx(path, signals, np.array([np.nan, 0, 1e9]), runtime)["probabilities"].any()
    return error


def check_networks(folder: Path) -> None:
    (folder := folder / "networks").mkdir()
    subprocess.run([PROGRAM.parent / "tests/export-networks", folder], check=True)
    for name in ("regression", "decoder", "spectra"):
        onnx.checker.check_model(path := folder / f"{name}.onnx", full_check=True)
        tensors = safetensors.numpy.load_file(path.with_suffix(".safetensors"))
        x = tensors["check.input"].repeat(2, axis=0)
        for runtime in ("ONNX Runtime", "OpenVINO"):
            output = run_graph(path, {"input": x[..., 0] if x.shape[-1] == 1 else x}, runtime)["output"]
            np.testing.assert_allclose(output.reshape(2, -1), tensors["check.output"].repeat(2, axis=0), atol=1e-5)


def run_gateway(folder: Path, name: str, signals: np.ndarray, optimisation: str) -> bytes:
    flags = f"-std=c++20 {optimisation} -DNDEBUG -s -Wall -Wextra -Wconversion -Wshadow -Werror"
    flags += " -I. -isystem /usr/include/eigen3"
    subprocess.run(
        ["g++", *flags.split(), f"-I{ROOT}/include", ROOT / f"examples/{name}.cpp", "-o", name], cwd=folder, check=True
    )
    return subprocess.run([folder / name, str(RPM)], input=signals.T.tobytes(), capture_output=True, check=True).stdout


def check_health_gateway(folder: Path, random: np.random.Generator) -> None:
    options = ("--channel", "1,2", "--rate", 25600, "--rpm", RPM)
    np.save(folder / "healthy.npy", simulate(0, random, 24 * 4096).T)
    rkhsnet(folder, "baseline", "healthy.npy", "-o", "b.safetensors", "--geometry", "9,7.94,39.04", *options)
    rkhsnet(folder, "export", "b.safetensors", "-o", "baseline.hpp")
    snapshots = [simulate(label, random, 4096) for label in [0, 0, 1, 1, 1] + [0] * 8]
    for i, snapshot in enumerate(snapshots):
        np.save(folder / f"snapshot{i}.npy", snapshot.T)
    ours = rkhsnet(folder, "monitor", "b.safetensors", *(f"snapshot{i}.npy" for i in range(len(snapshots))), *options)
    assert {entry["state"] for entry in ours} == {"normal", "warning", "alarm"}
    lines = run_gateway(folder, "health_gateway", np.hstack(snapshots), "-O0").decode().splitlines()
    for line, entry in zip(lines, ours, strict=True):
        state, index = line.split("\t")
        assert state == entry["state"]
        assert abs(float(index) - entry["index"]) < 1e-3


def check_gateway(folder: Path, model: Path, signals: np.ndarray, optimisation: str) -> int:
    """Returns the program's size."""
    rkhsnet(folder, "export", model, "-o", "model.hpp")
    output = run_gateway(folder, "gateway", signals, optimisation)
    for line, window in zip(output.decode().splitlines(), predicted(folder, model, signals), strict=True):
        start, label, share, *mark = line.split("\t")
        assert (int(start), label) == (window["start"], window["label"])
        assert abs(float(share) - max(window["probabilities"].values())) < 1e-4
        assert (
            mark == ["unfamiliar"] or not window["unfamiliar"]
        )  # A stream has less to tell a faint tone from noise by.
    return (folder / "gateway").stat().st_size


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    lines = ["path,label,rate,rpm"]
    for i, label in enumerate(LABELS):
        np.savetxt(folder / f"{i}.csv", simulate(i, random, 60000).T, delimiter=",", header="x,y", comments="")
        lines.append(f'{i}.csv,"{label.replace(chr(34), chr(34) * 2)}",25600.5,{1200 + 20 * i}')
    (folder / "data.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    signals = np.hstack(
        [simulate(label, random, 8192) for label in (0, 1, 2, 20)] + [np.full((2, 8192), 0.5, np.float32)]
    )

    check_networks(folder)
    check_health_gateway(folder, np.random.default_rng(1))
    for model in sorted((ROOT / "tests/fixtures/format-1").glob("*.safetensors")):
        print(f"{model.name}: {check_onnx(folder, model, signals[:1])}", flush=True)
    for number, variant in enumerate(VARIANTS):
        words = variant.split()
        model = folder / "model.safetensors"
        rkhsnet(folder, "train", "data.csv", "-o", model, "--epochs", 3, "--model", *words)
        own = signals[["xy".index(name) for name in words[2].split(",")]]
        print(f"{variant}: {check_onnx(folder, model, own)}", flush=True)
        if number == 2:
            check_gateway(folder, model, own, "-O0")
        if number == 3:
            print(f"The gateway has {(size := check_gateway(folder, model, own, '-O2'))} bytes")
            assert size < 500_000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
