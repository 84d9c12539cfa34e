"""Trains and tests every model on the diagnosis tasks, and prints the tables of docs/accuracy.md."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import program
import sklearn_models
from task_list import RANDOM_SHARES, Row, Task, Transfer, all_tasks, all_transfers, write_manifest
from verdicts import verdicts

NETWORKS = ("rkhs-bands", "spectrum", "cnn", "rkhs-cnn", "dbn", "rkhs-dbn", "sae", "kae", "wdcnn", "wdcnn+noise")


def train(build: Path, model: str, task: Task, rows: list[Row], seed: int, threads: int) -> float:
    """Every option that a task sets describes its data. The model keeps its defaults."""
    options: dict[str, object] = {"model": model.removesuffix("+noise"), "window": task.window, "scale": task.scale}
    options |= {"snr": task.snr, "test-snr": task.test_snr, "seed": seed, "threads": threads}
    if model.endswith("+noise"):
        options["augment"] = "on"
    if "split" not in rows[0]:
        options |= {"split": "random"} | {f"{part}-fraction": share for part, share in RANDOM_SHARES.items()}
    with tempfile.TemporaryDirectory() as folder:
        manifest = write_manifest(rows, Path(folder))
        words = [f"--{name}={value}" for name, value in options.items() if value is not None]
        return float(
            program.run(build / "rkhsnet", "train", manifest, "-o", Path(folder) / "model", *words)["test"]["accuracy"]
        )


def cell(arguments: argparse.Namespace, model: str, task: Task) -> str:
    if model.startswith("wdcnn") and task.window < 1024:
        return ""  # It needs a longer window.
    means, longest = [], 0.0
    for seed in range(arguments.seeds if model == "rkhs-bands" else arguments.peer_seeds):
        scores = []
        for rows in task.splits:
            start = time.perf_counter()
            if model in sklearn_models.NAMES:
                scores.append(100 * sklearn_models.accuracy(model, task, rows, seed))
            else:
                scores.append(100 * train(arguments.build, model, task, rows, seed, arguments.threads))
            longest = max(longest, time.perf_counter() - start)
        print(f"{task.name}, {model}, seed {seed}:", *(f"{score:.1f}" for score in scores), file=sys.stderr)
        means.append(statistics.mean(scores))
    spread = f" ± {statistics.stdev(means):.1f}" if len(means) > 1 else ""
    return f"{statistics.mean(means):.1f}{spread}" + (f" ({longest:.0f} s)" if model == "rkhs-bands" else "")


def transfer_cells(arguments: argparse.Namespace, model: str, task: Transfer) -> list[float]:
    """Means of the splits, in % of the recordings: right; and for rkhs-bands, right and wrong with no mark."""
    seeds = range(arguments.seeds if model == "rkhs-bands" else arguments.peer_seeds)
    runs = [(rows, seed) for seed in seeds for rows in task.splits]
    shares = []
    for rows, seed in runs:
        if model in sklearn_models.NAMES:
            shares.append([statistics.mean(sklearn_models.recordings_right(model, rows, seed))])
            continue
        options = ["--model", model.removesuffix("+noise"), "--threads", arguments.threads, "--seed", seed]
        options += ["--augment", "on"] if model.endswith("+noise") else []
        found = [
            (each.label == each.truth, each.marked) for each in verdicts(arguments.build / "rkhsnet", rows, *options)
        ]
        counts = [sum(right for right, _ in found), found.count((True, False)), found.count((False, False))]
        shares.append([count / len(found) for count in counts[: 3 if model == "rkhs-bands" else 1]])
    return [100 * statistics.mean(column) for column in zip(*shares, strict=True)]


def print_row(name: str, cells: Iterable[str]) -> None:
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def print_heading(columns: list[str]) -> None:
    print_row("Task", columns)
    print("|---" * (len(columns) + 1) + "|")


def main() -> None:
    everything = [*NETWORKS, *sklearn_models.NAMES]
    parser = argparse.ArgumentParser(prog="./run tasks", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("data", type=Path, help="the folder of manifests")
    parser.add_argument("--models", nargs="+", choices=everything, default=everything)
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the tasks with one of these in their names")
    parser.add_argument("--seeds", type=int, default=3, help="for rkhs-bands")
    parser.add_argument("--peer-seeds", type=int, default=1, help="for the others")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--development", action="store_true", help="score on the splits that are for choosing a design")
    arguments = parser.parse_args()

    def wanted(task: Task | Transfer) -> bool:
        return any(word in task.name for word in arguments.only or [""])

    marks = {"rkhs-bands": ["right and unmarked", "wrong and unmarked"]}
    print_heading([column for model in arguments.models for column in [model, *marks.get(model, [])]])
    table = []
    for transfer in filter(wanted, all_transfers(arguments.data, arguments.development)):
        table.append([share for model in arguments.models for share in transfer_cells(arguments, model, transfer)])
        print_row(transfer.name, (f"{share:.1f}" for share in table[-1]))
    print_row("mean", (f"{statistics.mean(column):.1f}" for column in zip(*table, strict=True)))
    print()
    print_heading(arguments.models)
    for task in filter(wanted, all_tasks(arguments.data, arguments.development)):
        print_row(task.name, (cell(arguments, model, task) for model in arguments.models))


if __name__ == "__main__":
    main()
