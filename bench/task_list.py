"""The nine diagnosis tasks, each as one or more splits of a manifest's recordings."""

import csv
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import numpy as np
import scipy.io

Row = dict[str, str]
Signal = np.typing.NDArray[np.float64]


@dataclass(frozen=True)
class Task:
    name: str
    splits: list[list[Row]]  # Manifests with a column "split". Without one, windows are drawn at random.
    window: int = 2048
    scale: str = "window"
    snr: float | None = None
    test_snr: float | None = None


RANDOM_SHARES = {"test": 500 / 1800, "validation": 300 / 1800}


@cache
def read_channel(path: str, channel: str) -> Signal:
    if path.endswith(".npy"):
        return np.asarray(np.load(path), dtype=np.float64)
    if path.endswith(".csv"):
        return np.asarray(np.genfromtxt(path, delimiter=",", names=True)[channel], dtype=np.float64)
    (values,) = (values for name, values in scipy.io.loadmat(path).items() if fnmatch(name, channel))
    return np.asarray(values, dtype=np.float64).ravel()


def read_manifest(path: Path) -> list[Row]:
    if not path.exists():
        print(f"{path} is missing, so its tasks are left out")
        return []
    with path.open() as lines:
        return [row | {"path": str((path.parent / row["path"]).resolve())} for row in csv.DictReader(lines)]


def write_manifest(rows: list[Row], folder: Path) -> Path:
    with (manifest := folder / "task.csv").open("w") as lines:
        writer = csv.DictWriter(lines, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return manifest


def by_time(rows: list[Row], train_end: float, test_end: float) -> list[Row]:
    parts = []
    for row in rows:
        middle, end = (
            str(int(share * read_channel(row["path"], row["channel"]).size)) for share in (train_end, test_end)
        )
        parts += [
            row | {"start": "0", "stop": middle, "split": "train"},
            row | {"start": middle, "stop": end, "split": "test"},
        ]
    return parts


def by_column(rows: list[Row], column: str, *splits: str) -> list[list[Row]]:
    """Each split names the column's values for training and for the test, as in "1 > 2 3"."""
    return [
        [
            row | {"split": part}
            for part, values in zip(("train", "test"), split.split(">"), strict=True)
            for row in rows
            if row[column] in values.split()
        ]
        for split in splits
    ]


def all_tasks(data: Path, development: bool) -> list[Task]:
    """The development splits are for choosing a design. docs/accuracy.md says how far they are from the tests."""
    paper, faults, ten, speeds, gears = (
        read_manifest(data / f"{name}.csv") for name in ("cwru-paper", "cwru-12k", "cwru-10", "uestc", "gearbox")
    )
    bearings = [row | {"label": row["location"], "group": row["label"]} for row in faults]
    if development:
        paper = [row | {"start": "150000", "stop": "240000"} for row in paper]
        later, ten = by_time(faults, 0.55, 0.7), by_time(ten, 0.52, 2 / 3)
        loads = ["1 > 0", "2 > 0"]
        sizes = ["007 > 014", "014 > 021", "021 > 007"]
        rpms = ["1000 > 1200", "1200 > 1000"]
        gear_loads = "0 > 30"
    else:
        later, ten = by_time(faults, 0.7, 1), by_time(ten, 2 / 3, 1)
        loads = ["1 > 2 3", "2 > 1 3", "3 > 1 2"]
        sizes = ["014 021 > 007", "007 021 > 014", "007 014 > 021"]
        rpms = ["1000 1200 1400 > 800", "800 1000 1200 > 1400"]
        gear_loads = "0 30 > 60 90"
    tasks = [
        Task("paper", [paper], 500, "dataset", snr=-5),
        Task("paper, level-blind", [paper], 500, snr=-5),
        Task("unexpected noise", [later], test_snr=-4),
        Task("heavy noise", [later], snr=-10),
        Task("published noise", [ten], scale="dataset", snr=-6),
        Task("other load", by_column(faults, "load", *loads)),
        Task("other bearing", by_column(bearings, "size", *sizes), 8192),
        Task("other speed", by_column(speeds, "rpm", *rpms), snr=-10),
        Task("gearbox", by_column(gears, "load", gear_loads)),
    ]
    return [task for task in tasks if task.splits[0]]
