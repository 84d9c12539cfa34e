"""Holds each fault out of training in turn, and measures whether `rkhsnet predict` marks it, and spares the rest."""

import argparse
from pathlib import Path

from task_list import Row, by_column, by_time, plain, read_manifest, where
from verdicts import Verdict, verdicts


def later(rows: list[Row], development: bool) -> list[Row]:
    return by_time(rows, 0.5, 0.75) if development else by_time(rows, 0.7, 1)


def alternate(rows: list[Row], development: bool) -> list[Row]:
    """For many short recordings: half of them train, and a quarter test."""
    parts = ("train", "train", "test", "") if development else ("train", "train", "", "test")
    return [row | {"split": parts[i % 4]} for i, row in enumerate(rows) if parts[i % 4]]


def share(found: list[Verdict]) -> str:
    marked = sum(verdict.marked for verdict in found)
    return f"{100 * marked / len(found):.1f} ({marked} of {len(found)})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run unfamiliar", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("data", type=Path, help="the folder of manifests")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--development", action="store_true", help="score on the splits that are for choosing a design")
    arguments = parser.parse_args()
    development = arguments.development
    sizes, healthy, uestc, hit, rotor = (
        read_manifest(arguments.data / f"{name}.csv") for name in ("cwru-12k", "cwru-healthy", "uestc", "hit", "rotor")
    )
    drive = where(healthy, "end", "drive")
    locations = [row | {"label": row["location"]} for row in sizes]
    loads = "0 2 > 1" if development else "0 1 2 > 3"

    cases = {
        "CWRU by location": later(locations + drive, development),
        "CWRU by location, on a new load": by_column(locations + drive, "load", loads)[0],
        "CWRU by location and size": later(sizes + drive, development),
        "CWRU by location and size, on a new load": by_column(sizes + drive, "load", loads)[0],
        "UESTC": later(uestc, development),
        "HIT": later(hit, development),
        "rotor": alternate(rotor, development),
    }
    print("| Data | Unknown faults marked, % | Unmarked and healthy | Their highest probability | False marks, % |")
    print("|---" * 5 + "|")
    for name, all_rows in cases.items():
        rows = [
            kept | {key: row[key] for key in ("start", "stop") if key in row}
            for row, kept in zip(all_rows, plain(all_rows), strict=True)
        ]
        unknown: list[Verdict] = []
        known: list[Verdict] = []
        for seed in range(arguments.seeds):
            for fault in sorted({row["label"] for row in rows} - {"healthy", "unbalance-1"}):
                rest = [row for row in rows if row["label"] != fault or row["split"] == "test"]
                for verdict in verdicts(arguments.build / "rkhsnet", rest, "--seed", seed):
                    (unknown if verdict.truth == fault else known).append(verdict)
        if unknown:
            missed = sum(verdict.label == "healthy" and not verdict.marked for verdict in unknown)
            surest = max(verdict.probability for verdict in unknown)
            print(f"| {name} | {share(unknown)} | {missed} | {surest:.2f} | {share(known)} |", flush=True)


if __name__ == "__main__":
    main()
