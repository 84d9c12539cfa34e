"""Times every command, and every layer, on small and large simulated inputs: each beside a peer or the core's limit."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Read when the libraries load.

import numpy as np
import onnxruntime
import scipy.fft
import scipy.ndimage
import timing
from numpy.typing import NDArray
from program import recordings, vibration

RATE = 12000
MACHINE = ["--rate", RATE, "--rpm", 1800]
ROUNDS = 3

Work = Callable[[], object]


def spectra(paths: list[Path], window: int) -> Work:
    """The least that a spectral method must do: read each file, and transform each of its windows once."""

    def work() -> None:
        for path in paths:
            signals = np.load(path).T
            whole = signals[:, : signals.shape[1] // window * window]
            np.abs(scipy.fft.rfft(whole.reshape(-1, window))).sum()

    return work


def wiener(source: Path, target: Path) -> None:
    """With the floor at the median of the smoothed periodogram."""
    x = np.load(source).astype(float)
    bins = scipy.fft.rfft(x, axis=0)
    power = scipy.ndimage.uniform_filter1d(np.abs(bins) ** 2, max(len(bins) // 256, 16), axis=0)
    np.save(target, scipy.fft.irfft(bins * np.maximum(1 - np.median(power, axis=0) / power, 0), len(x), axis=0))


class Survey:
    def __init__(self, build: Path, folder: Path) -> None:
        self.rkhsnet = build / "rkhsnet"
        self.folder = folder

    def command(self, *words: object, stdin: Path = Path(os.devnull)) -> Work:
        def work() -> None:
            with stdin.open("rb") as source:
                line = list(map(str, [self.rkhsnet, *words, "--threads", 1]))
                done = subprocess.run(line, stdin=source, capture_output=True, text=True, check=False)
            if done.returncode not in (0, 3):
                raise SystemExit(done.stderr)

        return work

    def row(self, name: str, ours: Work, theirs: Work) -> None:
        timing.row(name, partial(timing.seconds_for, ours, 0.1), partial(timing.seconds_for, theirs, 0.1), ROUNDS)

    def single(self, samples: int, channels: int = 1) -> Path:
        np.save(path := self.folder / f"single-{samples}-{channels}.npy", vibration(samples, channels, 0, 10**6))
        return path

    def train(self) -> None:
        timing.header("train, the default model", "rkhsnet", "read and FFT")
        for name, files, samples, channels, window in (
            ("window 128", 4, 20_000, 1, 128),
            ("window 8,192", 4, 120_000, 1, 8192),
            ("the same, 16 channels", 4, 120_000, 16, 8192),
            ("window 262,144", 4, 1_500_000, 1, 262_144),
            ("2,000 files", 500, 10_000, 1, 8192),
        ):
            data = self.folder / name
            paths = recordings(data, 4, files, samples, channels)
            options = [*MACHINE, "--window", window, "--channel", "+".join(str(c + 1) for c in range(channels))]
            ours = self.command("train", data, "-o", self.folder / "trained.safetensors", *options)
            self.row(name, ours, spectra(paths, window))

    def use(self) -> None:
        data, model = self.folder / "few", self.folder / "model.safetensors"
        few = recordings(data, 4, 4, 120_000)
        many = recordings(self.folder / "many", 4, 500, 10_000)
        self.command("train", data, "-o", model, *MACHINE, "--window", 8192)()
        short, long = self.single(8192), self.single(1000 * 8192)
        timing.header("the default model", "rkhsnet", "read and FFT")
        self.row("predict, 1 window", self.command("predict", model, short, *MACHINE), spectra([short], 8192))
        self.row(
            "predict, 1,000 windows", whole := self.command("predict", model, long, *MACHINE), spectra([long], 8192)
        )
        for verb in ("predict", "evaluate"):
            ours = self.command(verb, model, self.folder / "many", *MACHINE)
            self.row(f"{verb}, 2,000 files", ours, spectra(many, 8192))
        ours = self.command("compare", data, *MACHINE, "--models", "rkhs-bands,spectrum", "--seeds", 2)
        self.row("compare, 2 models, 2 seeds", ours, spectra(4 * few, 8192))

        timing.header("1,000 windows", "predict", "otherwise")
        np.load(long).tofile(raw := self.folder / "long.f32")
        self.row("as a stream", whole, self.command("predict", model, "-", "--format", "f32", *MACHINE, stdin=raw))
        (to_onnx := self.command("export", model, "-o", graph := self.folder / "model.onnx"))()
        self.row("exported, in ONNX Runtime", whole, self.onnx(graph, np.load(long).reshape(-1, 1, 1, 8192)))

        timing.header("export", "rkhsnet", "copy the file")
        copy = partial(subprocess.run, ["cp", model, self.folder / "copy"], check=True)
        self.row("to ONNX", to_onnx, copy)
        self.row("to a header", self.command("export", model, "-o", self.folder / "model.hpp"), copy)

    def onnx(self, graph: Path, windows: NDArray[np.float32]) -> Work:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        session = onnxruntime.InferenceSession(graph, options)
        signal, rpm = (each.name for each in session.get_inputs())
        return lambda: [session.run(None, {signal: x, rpm: np.full(1, 1800, np.float32)}) for x in windows]

    def watch(self) -> None:
        healthy, baseline = self.folder / "healthy", self.folder / "baseline.safetensors"
        many = recordings(healthy, 1, 2000, RATE)
        short, long = self.single(RATE), self.single(10_000_000)
        bearing = [*MACHINE, "--geometry", "9,7.94,39.04"]
        timing.header("without labels", "rkhsnet", "read and FFT")
        self.row(
            "baseline, 2,000 files", self.command("baseline", healthy, "-o", baseline, *MACHINE), spectra(many, 4096)
        )
        for words, options in ((["inspect"], MACHINE[:2]), (["diagnose"], bearing), (["monitor", baseline], MACHINE)):
            for name, data, paths in (
                ("1 s", short, [short]),
                ("10⁷ samples", long, [long]),
                ("2,000 files", healthy, many),
            ):
                self.row(f"{words[0]}, {name}", self.command(*words, data, *options), spectra(paths, 4096))

    def denoise(self) -> None:
        timing.header("denoise, with no settings", "rkhsnet", "Wiener filter")
        output = self.folder / "clean.npy"
        for samples, channels in ((2048, 1), (100_000, 16), (1_000_000, 1), (10_000_000, 1)):
            source = self.single(samples, channels)
            ours = self.command("denoise", source, "-o", output)
            self.row(f"{channels} x {samples:,}", ours, partial(wiener, source, output))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run survey", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parts = {"train": Survey.train, "use": Survey.use, "watch": Survey.watch, "denoise": Survey.denoise}
    parser.add_argument("--only", choices=["layers", *parts])
    arguments = parser.parse_args()
    print(f"{timing.processor()}; simulated data; one thread", flush=True)
    if arguments.only in (None, "layers"):
        subprocess.run([arguments.build / "bench/layers"], check=True)
    for name, part in parts.items():
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                part(Survey(arguments.build, Path(folder)))


if __name__ == "__main__":
    main()
