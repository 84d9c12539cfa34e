"""Scores `rkhsnet diagnose` beside two textbook envelope analyses, and times it against the plainer one."""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import program
import timing
from numpy.typing import NDArray
from scipy import fft, signal
from task_list import Row, read_channel, read_manifest, write_manifest

Samples = NDArray[np.float64]
Cases = list[tuple[Row, Samples]]

PARTS = ("outer", "inner", "ball", "cage")
TYPE_6205 = {"bpfo": "3.5848", "bpfi": "5.4152", "bsf": "2.3567", "ftf": "0.3983"}
SECONDS = 5
SEEDS = 3


def whole_band(samples: Samples) -> Samples:
    return np.asarray(np.abs(signal.hilbert(samples - samples.mean())))


def highest_kurtosis(samples: Samples) -> Samples:
    """The envelope of the most impulsive band, among halves down to sixteenths that overlap by half."""
    spectrum = fft.rfft(samples - samples.mean())
    bands = []
    for level in range(5):
        width = spectrum.size >> level
        for start in range(0, spectrum.size - width + 1, width // 2):
            power = np.abs(fft.ifft(spectrum[start : start + width], fft.next_fast_len(width))) ** 2
            bands.append(((power**2).mean() / power.mean() ** 2, start, width))
    _, start, width = max(bands)
    return np.asarray(np.abs(fft.ifft(spectrum[start : start + width], samples.size)))


def textbook_fault(envelope_of: Callable[[Samples], Samples], row: Row, samples: Samples) -> str:
    """The part whose first three harmonics stand highest over the local median, within 2% of slip."""
    envelope = envelope_of(samples)
    spectrum = np.abs(fft.rfft((envelope - envelope.mean()) * np.hanning(envelope.size)))
    turns = samples.size / float(row["rate"]) * float(row["rpm"]) / 60
    spectrum = spectrum[: int(40 * turns)]
    lines = np.log1p(spectrum / signal.medfilt(spectrum, int(turns) | 1))
    orders = (float(row["bpfo"]), float(row["bpfi"]), 2 * float(row["bsf"]), float(row["ftf"]))
    multiples = np.outer(np.linspace(0.98, 1.02, 201), (1, 2, 3))
    scores = [lines[np.rint(multiples * order * turns).astype(int)].mean(axis=1).max() for order in orders]
    return PARTS[int(np.argmax(scores))]


def diagnose(build: Path, cases: Cases) -> Any:  # noqa: ANN401
    with tempfile.TemporaryDirectory() as name:
        rows = []
        for index, (row, samples) in enumerate(cases):
            np.save(path := Path(name) / f"{index}.npy", samples)
            rows.append({"path": str(path)} | {key: row.get(key, "") for key in ("rate", "rpm", *TYPE_6205)})
        return program.run(build / "rkhsnet", "diagnose", write_manifest(rows, Path(name)))


def load(data: Path, name: str, seconds: float = SECONDS) -> Cases:
    cases = []
    for row in read_manifest(data / f"{name}.csv"):
        samples = read_channel(row["path"], row.get("channel", "")).astype(float)
        cases.append(
            (row | {"label": row.get("location", row.get("label", ""))}, samples[: int(seconds * float(row["rate"]))])
        )
    return cases


def is_plain(row: Row) -> bool:
    """Whether the fault's own line is plain in the recording."""
    if "clear" in row:
        return row["clear"] == "yes"
    return row["label"] == "inner" or (row["label"] == "outer" and row["size"] != "014")


def varied(cases: Cases, snr: float | None, speed: float, seed: int) -> Cases:
    random = np.random.default_rng(seed)
    share = 0 if snr is None else 10 ** (-snr / 20)
    return [
        (row | {"rpm": str(speed * float(row["rpm"]))}, x + share * x.std() * random.standard_normal(x.size))
        for row, x in cases
    ]


def score_plain(build: Path, plain: Cases) -> None:
    print(f"| Right, of {len(plain)} | Whole band | Highest kurtosis | rkhsnet | At least faint | Clear |")
    print("|---" * 6 + "|")
    variants: list[tuple[str, float | None, float]] = [("as recorded", None, 1)]
    variants += [(f"white noise at {snr} dB", snr, 1) for snr in (-10, -15)]
    variants += [(f"speed stated {error:+}% off", None, 1 + error / 100) for error in (5, -5, 10, -10)]
    for name, snr, speed in variants:
        counts = []
        for seed in range(1 if snr is None else SEEDS):
            cases = varied(plain, snr, speed, seed)
            found = [[textbook_fault(method, *case) for case in cases] for method in (whole_band, highest_kurtosis)]
            ours = diagnose(build, cases)
            found.append([max(PARTS, key=one["scores"].get) for one in ours])
            found.append([one["fault"] for one in ours])
            found.append([one["fault"] if one["strength"] == "clear" else "" for one in ours])
            counts.append((np.array(found) == [row["label"] for row, _ in cases]).sum(axis=1))
        cells = (", ".join(map(str, column)) for column in np.transpose(counts))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def simulated(source: str, seed: int) -> tuple[Row, Samples]:
    """Five seconds without a fault, at a random speed."""
    random = np.random.default_rng(seed)
    shaft, rate = random.uniform(10, 50), 25600
    time = np.arange(SECONDS * rate) / rate

    def tones(fundamental: float, count: int) -> Samples:
        harmonics = np.arange(1, count + 1)[:, None]
        phases = random.uniform(0, 2 * np.pi, harmonics.shape)
        return np.asarray((np.sin(2 * np.pi * fundamental * harmonics * time + phases) / harmonics).sum(axis=0))

    samples = 0.1 * random.standard_normal(time.size)
    if source == "hum":
        samples += tones(float(random.choice((50, 60))), 15)
    if source == "gear mesh":
        teeth, other_teeth = random.integers(17, 60, 2)
        samples += tones(teeth * shaft, 4) * (1 + 0.4 * tones(shaft, 2) + 0.3 * tones(shaft * teeth / other_teeth, 2))
    return {"rate": str(rate), "rpm": str(60 * shaft), "label": "none"} | TYPE_6205, samples


def count_strengths(build: Path, groups: dict[str, Cases]) -> None:
    print(
        "\n| Recordings | Count | Clear, right | Clear, wrong | Faint, right | Faint, wrong | None |\n"
        + "|---" * 7
        + "|"
    )
    for name, cases in groups.items():
        if not cases:
            continue
        counts = Counter(
            (one["strength"], one["strength"] == "none" or one["fault"] == row["label"])
            for (row, _), one in zip(cases, diagnose(build, cases), strict=True)
        )
        cells = [counts[strength, right] for strength in ("clear", "faint") for right in (True, False)]
        print(f"| {name} | {len(cases)} | {' | '.join(map(str, cells))} | {counts['none', True]} |", flush=True)


def list_families(build: Path, cases: Cases) -> None:
    print("\n| Without a geometry | Stated rpm | Found | Order | Strength |\n" + "|---" * 5 + "|")
    for (row, _), one in zip(cases, diagnose(build, cases), strict=True):
        order = f"{one['findings'][0]['order']:.2f}" if one["findings"] else ""
        print(f"| {row['label']} | {row['rpm']} | {one['rpm']:.0f} | {order} | {one['strength']} |")


def score(build: Path, data: Path) -> None:
    labelled = [
        (TYPE_6205 | row, x) for name in ("cwru-12k", "cwru-fan", "cwru-healthy", "hit") for row, x in load(data, name)
    ]
    if plain := [case for case in labelled if is_plain(case[0])]:
        score_plain(build, plain)
    life = [(row | {"label": "outer"}, x) for row, x in load(data, "ims") if row["group"] == "bearing-1"]
    groups = {
        "the other CWRU faults": [(row, x) for row, x in labelled if not is_plain(row) and row["label"] != "healthy"],
        "healthy, CWRU and HIT": [(row, x) for row, x in labelled if row["label"] == "healthy"],
        "IMS bearing 1, before snapshot 450": [
            (row | {"label": "healthy"}, x) for row, x in life if int(row["snapshot"]) < 450
        ],
        "the same, from snapshot 600": [(row, x) for row, x in life if int(row["snapshot"]) >= 600],
    }
    for source in ("noise", "hum", "gear mesh"):
        groups[f"simulated {source}"] = [simulated(source, seed) for seed in range(100)]
    count_strengths(build, groups)
    if free := load(data, "uestc", 1000):
        list_families(build, free)


def peak_megabytes(build: Path, seconds: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "noise.npy", np.random.default_rng(0).standard_normal(51200 * seconds))
        command = [build / "rkhsnet", "diagnose", path, "--rate=51200", "--rpm=1500", "--geometry=9,7.94,39.04"]
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], capture_output=True, check=True)
        return int(done.stderr.split()[-1]) / 1000


def time_all(build: Path) -> None:
    print(f"\n{timing.processor()}")
    timing.header("At 51.2 kHz", "rkhsnet", "SciPy")
    for seconds, rpm, free in ((10, 600, 0), (10, 1500, 0), (10, 3000, 0), (10, 1500, 1), (1, 1500, 0), (100, 1500, 0)):
        samples = np.random.default_rng(0).standard_normal(51200 * seconds)
        plain = partial(lambda x: np.abs(fft.rfft(np.abs(signal.hilbert(x)))), samples)
        timing.row(
            f"{seconds} s, {rpm} rpm" + ", free" * free,
            partial(program.time_case, build, f"diagnose-{seconds}-{rpm}" + "-free" * free),
            partial(timing.seconds_for, plain, program.SECONDS),
            5,
        )
    print(
        "\nThe program's peak memory:",
        ", ".join(f"{peak_megabytes(build, s):.0f} MB for {s} s" for s in (10, 100, 1000)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run diagnosis", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of manifests; without it, only times are taken")
    arguments = parser.parse_args()
    if arguments.data:
        score(arguments.build, arguments.data)
    time_all(arguments.build)


if __name__ == "__main__":
    main()
