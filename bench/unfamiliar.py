"""Holds each CWRU class out of training in turn, and measures whether `rkhsnet predict` marks it as unfamiliar."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import program
from sklearn.metrics import roc_auc_score
from task_list import Row, by_column, by_time, read_channel, read_manifest, write_manifest


def hold_out(rkhsnet: Path, rows: list[Row], unknown: str, scale: str, folder: Path) -> list[float]:
    """The AUROC, the share of known windows that are marked, and that of unknown ones."""
    known = write_manifest([row for row in rows if row["split"] == "train" and row["label"] != unknown], folder)
    program.run(rkhsnet, "train", known, "-o", folder / "model", "--scale", scale, "--test-fraction", 0, "--epochs", 1)
    windows = []
    for row in (row for row in rows if row["split"] == "test"):
        signal = read_channel(row["path"], row["channel"])
        np.save(part := folder / "part.npy", signal[int(row.get("start", 0)) : int(row.get("stop", signal.size))])
        (verdict,) = program.run(
            rkhsnet, "predict", folder / "model", part, "--rate", row["rate"], "--rpm", row["rpm"], "--per-window"
        )
        windows += [
            (row["label"] == unknown, window["novelty"], window["unfamiliar"]) for window in verdict["per_window"]
        ]
    new, novelty, marked = (np.array(column) for column in zip(*windows, strict=True))
    return [roc_auc_score(new, novelty), marked[~new].mean(), marked[new].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run unfamiliar", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("data", type=Path, help="the folder that ./run fetch filled")
    parser.add_argument("--development", action="store_true", help="score on the splits that are for choosing a design")
    arguments = parser.parse_args()
    ten, faults = (read_manifest(arguments.data / f"{name}.csv") for name in ("cwru-10", "cwru-12k"))
    ends, loads = ((0.55, 0.7), "0 1 > 2") if arguments.development else ((0.7, 1), "0 1 2 > 3")
    splits = {
        "cwru-10, later": by_time(ten, *ends),
        "cwru-12k, later": by_time(faults, *ends),
        "cwru-12k, other load": by_column(faults, "load", loads)[0],
    }
    print("| Data | Scaling | Mean AUROC | Least | False alarms, % | Unknown marked, % |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in splits.items():
            for scale in ("dataset", "window"):
                labels = sorted({row["label"] for row in rows})
                scores = np.array(
                    [hold_out(arguments.build / "rkhsnet", rows, label, scale, Path(folder)) for label in labels]
                )
                auroc, alarms, marked = scores.mean(axis=0)
                figures = f"{auroc:.4f} | {scores[:, 0].min():.4f} | {100 * alarms:.1f} | {100 * marked:.1f}"
                print(f"| {name} | {scale} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
