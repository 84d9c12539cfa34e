"""The diagnosis tasks, each as one or more splits of a manifest's recordings."""

import csv
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import numpy as np
import scipy.io
from numpy.typing import NDArray

Row = dict[str, str]
Signal = NDArray[np.float64]


@dataclass(frozen=True)
class Task:
    name: str
    splits: list[list[Row]]  # Manifests with a column "split". Without one, windows are drawn at random.
    window: int = 2048
    scale: str = "window"
    snr: float | None = None
    test_snr: float | None = None


@dataclass(frozen=True)
class Transfer:
    """A task on bearings that training lacked, with default settings. It is scored by recordings."""

    name: str
    splits: list[list[Row]]


ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
TYPE_6205 = dict(zip(ORDERS, ("3.5848", "5.4152", "2.3567", "0.3983"), strict=True))
TYPE_6203 = dict(zip(ORDERS, ("3.053", "4.9469", "1.9937", "0.3817"), strict=True))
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


def where(rows: list[Row], column: str, values: str) -> list[Row]:
    return [row for row in rows if row[column] in values.split()]


def plain(rows: list[Row], orders: bool = False) -> list[Row]:
    """Only the columns that a user with no groups would have."""
    columns = ("path", "label", "rate", "channel", "rpm", "split", *(ORDERS if orders else ()))
    return [{column: row.get(column, "") for column in columns} for row in rows]


def write_manifest(rows: list[Row], folder: Path) -> Path:
    with (manifest := folder / "task.csv").open("w") as lines:
        writer = csv.DictWriter(lines, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    return manifest


def by_time(rows: list[Row], train_end: float, test_end: float) -> list[Row]:
    parts = []
    for row in rows:
        middle, end = (
            str(int(share * read_channel(row["path"], row.get("channel", "")).size)) for share in (train_end, test_end)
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
        loads = ["1 > 0", "2 > 0", "3 > 0"]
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


def all_transfers(data: Path, development: bool) -> list[Transfer]:
    faults, fan, healthy, hit = (
        read_manifest(data / f"{name}.csv") for name in ("cwru-12k", "cwru-fan", "cwru-healthy", "hit")
    )
    drive = [row | {"label": row["location"]} | TYPE_6205 for row in faults]
    races, hit_faults = where(drive, "label", "inner outer"), where(hit, "label", "inner outer")
    drive_end = races + where(healthy, "end", "drive") if healthy else []

    def across(train: list[Row], test: list[Row], orders: bool) -> list[list[Row]]:
        rows = [row | {"split": part} for part, side in (("train", train), ("test", test)) for row in side]
        return [plain(rows, orders) if train and test else []]

    def by_size(rows: list[Row], orders: bool) -> list[list[Row]]:
        sizes = sorted({row["size"] for row in rows})
        trained = [sizes[i - 1] if development else " ".join(sizes[:i] + sizes[i + 1 :]) for i in range(len(sizes))]
        splits = by_column(rows, "size", *(f"{known} > {size}" for known, size in zip(trained, sizes, strict=True)))
        return [plain(split, orders) for split in splits] or [[]]

    if development:
        uestc = [row | TYPE_6203 for row in where(read_manifest(data / "uestc.csv"), "label", "inner outer healthy")]
        fan_end = where(fan, "label", "inner outer") + where(healthy, "end", "fan")
        rigs = across(fan_end, uestc, False), across(drive_end, uestc, True)
    else:
        rigs = across(drive_end, hit, False), across(races, where(fan, "clear", "yes"), True)
    tasks = [
        Transfer("another rig", rigs[0]),
        Transfer("another bearing type", rigs[1]),
        Transfer("another bearing, HIT", by_size(hit_faults, True)),
        Transfer("another bearing, fan end", by_size(fan, True)),
        Transfer("another bearing, drive end", by_size(drive, False)),
    ]
    return [task for task in tasks if task.splits[0]]
