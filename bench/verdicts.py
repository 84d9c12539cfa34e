"""Trains a model with the program's default settings, and takes its verdicts on other recordings."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import program
from task_list import ORDERS, Row, read_channel, write_manifest


@dataclass(frozen=True)
class Verdict:
    truth: str
    label: str
    probability: float
    marked: bool  # Unfamiliar, or doubted for any reason.


def verdicts(rkhsnet: Path, rows: list[Row], *options: object) -> list[Verdict]:
    """One for each row of the split "test". Training never reads those."""
    found = []
    with tempfile.TemporaryDirectory() as name:
        model, part = Path(name) / "model", Path(name) / "part.npy"
        manifest = write_manifest([row | {"split": ""} for row in rows if row["split"] == "train"], Path(name))
        program.run(rkhsnet, "train", manifest, "-o", model, "--test-fraction", 0, *options)
        for row in (row for row in rows if row["split"] == "test"):
            signal = read_channel(row["path"], row.get("channel", ""))
            np.save(part, signal[int(row.get("start", 0)) : int(row.get("stop", signal.size))])
            facts = [f"--{column}={row[column]}" for column in ("rate", "rpm") if row.get(column)]
            if row.get("bpfo"):
                facts.append("--orders=" + ",".join(row[column] for column in ORDERS))
            (verdict,) = program.run(rkhsnet, "predict", model, part, *facts)
            marked = verdict["unfamiliar"] or verdict["doubt"] is not None
            found.append(Verdict(row["label"], verdict["label"], max(verdict["probabilities"].values()), marked))
    return found
