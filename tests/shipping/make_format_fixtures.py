"""Trains a small model of each name on simulated tones, and records what ONNX Runtime makes of each one's export.
It adds a baseline with the monitor's results, two networks and a checkpoint.

Usage: make_format_fixtures.py PROGRAM FOLDER, once for each new format version. An existing folder is refused.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from onnx_model import run_onnx

SMALL = "--window 128 --hidden 12,6 --optimizer adam --learning-rate 0.02"
GEOMETRY = "--geometry 9,7.94,39.04"
MODELS = {
    "rkhs-bands": "--window 128 --hop 1024 --scale window",
    "rkhs-bands+geometry": f"--window 512 --hop 2048 {GEOMETRY}",
    "spectrum": "--window 128",
    "cnn": "--window 256",
    "rkhs-cnn": "--window 256 --train-sigma",
    "dbn": f"{SMALL} --input stats",
    "rkhs-dbn": f"{SMALL} --terms 2",
    "sae": SMALL,
    "kae": f"{SMALL} --centres 16",
    "wdcnn": "--window 1024",
}
LABELS = ["healthy", "inner", "outer", "ball"]
RPM = 1750


def main(program: str, folder: Path, scratch: Path) -> None:
    folder.mkdir()
    random = np.random.default_rng(0)

    def tone(label: int, samples: int) -> np.ndarray:
        return np.sin(0.15 * (label + 1) * np.arange(samples)) + random.standard_normal(samples)

    for i, label in enumerate(LABELS):
        (scratch / "data" / label).mkdir(parents=True)
        np.save(scratch / "data" / label / "signal.npy", tone(i, 20000))
    samples = np.concatenate([tone(i, 512) for i in range(len(LABELS))]).round(2)
    expected = {"labels": sorted(LABELS), "rpm": RPM, "samples": samples.tolist(), "models": {}}
    for name, options in MODELS.items():
        model = folder / f"{name}.safetensors"
        common = ["--rate", "12000", "--rpm", "1800", "--epochs", "10", "--batch", "16"]
        subprocess.run(
            [program, "train", scratch / "data", "-o", model, "--model", name.split("+")[0], *common, *options.split()],
            check=True,
        )
        subprocess.run([program, "export", model, "-o", scratch / "model.onnx"], check=True)
        outputs = run_onnx(scratch / "model.onnx", samples[None], RPM)
        expected["models"][name] = {key: values.astype(float).round(7).tolist() for key, values in outputs.items()}

    machine = ["--rate", "12000", "--rpm", str(RPM), *GEOMETRY.split()]
    np.save(scratch / "healthy.npy", tone(0, 100000))
    baseline = folder / "baseline.safetensors"
    subprocess.run([program, "baseline", scratch / "healthy.npy", "-o", baseline, *machine], check=True)
    np.save(scratch / "today.npy", np.tile(samples, 4))
    watched = subprocess.run(
        [program, "monitor", baseline, scratch / "today.npy", *machine, "--json"], capture_output=True, check=True
    )
    expected["baseline"] = {key: json.loads(watched.stdout)[0][key] for key in ("state", "index")}

    subprocess.run([Path(program).parent / "tests/export-networks", scratch], check=True)
    for name in ("regression", "decoder", "checkpoint"):
        shutil.copy(scratch / f"{name}.safetensors", folder)
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(sys.argv[2]), Path(temporary))
