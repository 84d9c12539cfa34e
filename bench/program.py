"""Runs our side of the benchmarks: the timed cases, and the rkhsnet program on simulated recordings."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray

SECONDS = 0.3  # The least time for which a short piece of work is repeated.


def measure(build: Path, name: str) -> dict[str, float]:
    """Google Benchmark's record of one of the cases in cases.cpp."""
    options = [f"--benchmark_filter=^{name}/", "--benchmark_format=json", f"--benchmark_min_time={SECONDS}"]
    output = subprocess.run([build / "bench/cases", *options], capture_output=True, check=True).stdout
    return dict(json.loads(output)["benchmarks"][0])


def time_case(build: Path, name: str) -> float:
    return measure(build, name)["real_time"] * 1e-6


def simulate(folder: Path, classes: int, samples: int) -> Path:
    """Writes one recording a class, of noise and a tone of its own, and returns their manifest."""
    folder.mkdir()
    random = np.random.default_rng(0)
    lines = ["path,label,rate"]
    for label in range(classes):
        tone = np.sin(0.03 * (label + 1) * np.arange(samples))
        np.save(folder / f"{label}.npy", 0.3 * tone + random.standard_normal(samples))
        lines.append(f"{label}.npy,class {label},48000")
    manifest = folder / "manifest.csv"
    manifest.write_text("\n".join(lines) + "\n")
    return manifest


def vibration(samples: int, channels: int, label: int, seed: int) -> NDArray[np.float32]:
    """Impacts that ring at a class's own frequency, in white noise."""
    random = np.random.default_rng([label, seed])
    impacts = random.random((samples, channels)) < 0.01
    ringing = scipy.signal.lfilter([1], [1, -1.9 * np.cos(0.5 + 0.6 * label), 0.9025], impacts, axis=0)
    return np.asarray(ringing + 0.3 * random.standard_normal(ringing.shape), np.float32)


def recordings(folder: Path, classes: int, files: int, samples: int, channels: int = 1) -> list[Path]:
    """So many files in a folder for each class."""
    paths = [folder / f"class-{i // files}" / f"{i:05}.npy" for i in range(classes * files)]
    for i, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, vibration(samples, channels, i // files, i))
    return paths


def run(*command: object) -> Any:  # noqa: ANN401
    """The JSON that a command prints."""
    done = subprocess.run([*map(str, command), "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)
