"""Trains a small model of each name on simulated tones, and records what ONNX Runtime makes of each one's export.

Usage: make_format_fixtures.py PROGRAM FOLDER, once for each new format version. An existing folder is refused.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from onnx_model import run_onnx

SMALL = "--window 128 --hidden 12,6 --optimizer adam --learning-rate 0.02"
MODELS = {
    "rkhs-bands": "--window 128 --scale window",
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
            [program, "train", scratch / "data", "-o", model, "--model", name, *common, *options.split()], check=True
        )
        subprocess.run([program, "export", model, "-o", scratch / "model.onnx"], check=True)
        outputs = run_onnx(scratch / "model.onnx", samples[None], RPM)
        expected["models"][name] = {key: values.astype(float).round(7).tolist() for key, values in outputs.items()}
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(sys.argv[2]), Path(temporary))
