"""Measures what the rkhsnet program gains from a second thread, and how its time and memory grow with the data."""

import argparse
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import program
import timing

ROUNDS = 3


def timer(*command: object) -> timing.Timer:
    return partial(timing.seconds_for, partial(program.run, *command))


def peak_bytes(*command: object) -> int:
    """Through GNU time, because a child of this process would count this one's memory as its own."""
    done = subprocess.run(["time", "-f", "%M", *map(str, command)], capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) * 1024


def compare_threads(build: Path, folder: Path) -> None:
    if (os.cpu_count() or 1) < 2:
        return

    def row(name: str, two: timing.Timer, one: timing.Timer) -> None:
        trips = []

        def two_and_trip() -> float:
            seconds = two()
            trips.append(program.time_case(build, "round-trip") * 1e9)
            return seconds

        timing.row(name, two_and_trip, one, ROUNDS, lambda _: f"{min(trips):.0f} to {max(trips):.0f} ns")

    timing.header("threads", "two", "one", "round trip between the cores")
    for model in ("wdcnn", "kae", "rkhs-dbn", "rkhs-cnn"):
        two, one = (partial(program.time_case, build, f"{kind}-{model}") for kind in ("two-threads", "step"))
        row(f"step of {model}", two, one)
    rkhsnet = build / "rkhsnet"
    data = program.simulate(folder / "threads", 6, 300_000)
    train = [rkhsnet, "train", data, "-o", folder / "model.safetensors", "--patience", 0]
    program.recordings(impacts := folder / "impacts", 9, 4, 120_000)
    for name, command in (
        ("train rkhs-bands", [*train[:2], impacts, *train[3:], "--rate", 12000, "--rpm", 1800]),
        ("train wdcnn", [*train, "--model", "wdcnn", "--epochs", 30]),
        ("train kae", [*train, "--model", "kae", "--window", 1200, "--hop", 600]),
        ("train rkhs-dbn", [*train, "--model", "rkhs-dbn", "--window", 500, "--hop", 1000]),
        ("train rkhs-cnn", [*train, "--model", "rkhs-cnn", "--window", 500, "--hop", 500]),
        (
            "compare",
            [rkhsnet, "compare", data, "--models", "cnn,rkhs-cnn", "--window", 500, "--seeds", 5, "--epochs", 40],
        ),
    ):
        row(name, timer(*command, "--threads", 2), timer(*command, "--threads", 1))


def compare_growth(rkhsnet: Path, folder: Path) -> None:
    timing.header("growth, one thread", "once", "ten times", "memory")
    short, long = (program.simulate(folder / f"growth-{size}", 4, size) for size in (400_000, 4_000_000))

    def train(model: str, data: Path, window: int) -> list[object]:
        options = ["--model", model, "--window", window, "--hop", window // 2, "--epochs", 10, "--threads", 1]
        options += ["--pretrain-epochs", 2] if model == "kae" else []
        return [rkhsnet, "train", data, "-o", folder / "model.safetensors", *options]

    def denoise(samples: int) -> list[object]:
        np.save(signal := folder / f"signal-{samples}.npy", program.vibration(samples, 1, 0, 0).astype(float))
        return [rkhsnet, "denoise", signal, "-o", folder / "smooth.npy", "--sigma2", 10, "--lambda", 1]

    models = ("rkhs-bands", "rkhs-cnn", "wdcnn", "kae")
    pairs = [(f"{m}, windows", train(m, short, 1200), train(m, long, 1200)) for m in models]
    pairs += [(f"{m}, length", train(m, short, 2000), train(m, long, 20000)) for m in models]
    pairs.append(("denoise, no settings", denoise(1_000_000)[:5], denoise(10_000_000)[:5]))
    pairs.append(("denoise, length", denoise(1_000_000), longest := denoise(10_000_000)))
    for name, once, ten_times in pairs:
        less, more = peak_bytes(*once), peak_bytes(*ten_times)
        memory = f"{less / 1e6:.0f} MB to {more / 1e6:.0f} MB: {more / less:.1f}"
        timing.row(name, timer(*once), timer(*ten_times), ROUNDS, partial(lambda text, _: text, memory))
    print(f"\nDenoising 10⁷ samples takes {peak_bytes(*longest) / 8e7:.2f} times their 80 MB.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run scaling", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["threads", "growth"])
    arguments = parser.parse_args()
    print(f"{timing.processor()}; simulated data; medians over rounds")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "growth":
            compare_threads(arguments.build, Path(folder))
        if arguments.only != "threads":
            compare_growth(arguments.build / "rkhsnet", Path(folder))


if __name__ == "__main__":
    main()
