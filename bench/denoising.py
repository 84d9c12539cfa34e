"""Measures `rkhsnet denoise` with no settings against two Wiener filters, on CWRU recordings with added noise."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import program
import scipy.ndimage
from task_list import Signal, read_channel

RECORDINGS = ("cwru48/109", "cwru48/226", "cwru12/105", "cwru12/130")
LENGTH = 65536
SHORT = 2048


def fitted(build: Path, signal: Signal) -> Signal:
    with tempfile.TemporaryDirectory() as folder:
        np.save(noisy := Path(folder) / "noisy.npy", signal)
        program.run(build / "rkhsnet", "denoise", noisy, "-o", smooth := Path(folder) / "smooth.npy")
        return np.asarray(np.load(smooth), dtype=np.float64).ravel()


def smoothed_power(signal: Signal, bins: int) -> Signal:
    return np.asarray(scipy.ndimage.uniform_filter1d(np.abs(np.fft.rfft(signal)) ** 2 / signal.size, bins))


def oracle(noisy: Signal, clean: Signal) -> Signal:
    """Knows the clean spectrum and the noise's power."""
    power = smoothed_power(clean, 128)
    return np.fft.irfft(np.fft.rfft(noisy) * power / (power + np.var(noisy - clean)))


def wiener(noisy: Signal, bins: int) -> Signal:
    """Takes the 20th percentile of the noisy signal's own spectrum for the noise."""
    power = smoothed_power(noisy, bins)
    return np.fft.irfft(np.fft.rfft(noisy) * np.maximum(1 - np.percentile(power, 20) / power, 0))


def snr(clean: Signal, estimate: Signal) -> float:
    return float(10 * np.log10(np.sum(clean**2) / max(np.sum((estimate - clean) ** 2), 1e-30)))


def row(build: Path, clean: Signal) -> list[float]:
    noise = np.random.default_rng(0).standard_normal(LENGTH)
    noisy = clean + noise * clean.std() / noise.std()
    pieces = noisy.reshape(-1, SHORT)
    slight = clean + noise * clean.std() / noise.std() / 10
    return [
        snr(clean, fitted(build, noisy)),
        snr(clean, oracle(noisy, clean)),
        snr(clean, wiener(noisy, 128)),
        snr(clean, np.concatenate([fitted(build, piece) for piece in pieces])),
        max(snr(clean, np.concatenate([wiener(piece, bins) for piece in pieces])) for bins in (4, 8, 16, 32, 64, 128)),
        snr(clean, fitted(build, slight)) - 20,
        snr(clean, fitted(build, clean)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run denoising", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("data", type=Path, help="the folder that ./run fetch filled")
    parser.add_argument("--recordings", nargs="+", default=RECORDINGS)
    arguments = parser.parse_args()
    print(
        "| Recording | ours | oracle | Wiener | short: ours | short: Wiener | from 20 dB | no noise |\n"
        + "|---" * 8
        + "|"
    )
    for name in arguments.recordings:
        clean = read_channel(str(arguments.data / f"{name}.mat"), "*_DE_time")[:LENGTH]
        print(f"| `{name}` |", " | ".join(f"{value:.2f}" for value in row(arguments.build, clean - clean.mean())), "|")


if __name__ == "__main__":
    main()
