"""Two plain spectral classifiers from scikit-learn, and MiniRocket, on the tasks of task_list.py."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.signal
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from task_list import RANDOM_SHARES, Row, Signal, Task, read_channel

NAMES = ("fft-svm", "psd-logistic", "minirocket")


class Windows(NamedTuple):
    samples: Signal
    labels: list[str]
    paths: list[str]


def cut_windows(task: Task, rows: list[Row], seed: int) -> dict[str, Windows]:
    """For training and for the test. Training also gets what a network validates on."""
    random = np.random.default_rng(seed)
    lowest = min(int(row.get("rate", 1)) for row in rows)
    parts: dict[str, list[tuple[Signal, Row]]] = {"train": [], "test": []}
    for row in rows:
        signal = read_channel(row["path"], row["channel"])
        signal = signal[int(row.get("start", 0)) : int(row.get("stop", signal.size))]
        signal = scipy.signal.resample_poly(signal, lowest, int(row.get("rate", 1)))
        snr = task.test_snr if row.get("split") == "test" and task.test_snr is not None else task.snr
        if snr is not None:
            signal = signal + signal.std() * 10 ** (-snr / 20) * random.standard_normal(signal.size)
        hop = task.window // 4 if row.get("split") == "train" else task.window
        windows = np.lib.stride_tricks.sliding_window_view(signal, task.window)[::hop]
        for place, window in enumerate(random.permutation(windows)):
            part = row.get("split", "test" if place < RANDOM_SHARES["test"] * len(windows) else "train")
            parts[part].append(((window - window.mean()) / window.std() if task.scale == "window" else window, row))
    return {
        part: Windows(np.array([w for w, _ in cut]), [row["label"] for _, row in cut], [row["path"] for _, row in cut])
        for part, cut in parts.items()
    }


def fitted(name: str, train: Windows, seed: int) -> Callable[[Signal], list[str]]:
    """A trained model, which labels windows."""
    if name == "minirocket":
        from aeon.transformations.collection.convolution_based import MiniRocket  # It takes seconds to import.

        # As aeon's MiniRocketClassifier. Its ridge is cubic in the windows, so it gets at most 3,000.
        chosen = np.random.default_rng(seed).permutation(len(train.labels))[:3000]
        ridge = RidgeClassifierCV(alphas=np.logspace(-3, 3, 10))
        model = make_pipeline(MiniRocket(random_state=seed), StandardScaler(with_mean=False), ridge)
        model.fit(train.samples[chosen, None].astype(np.float32), np.array(train.labels)[chosen])
        return lambda windows: list(model.predict(windows[:, None].astype(np.float32)))

    def features(windows: Signal) -> Signal:
        return np.asarray(np.abs(np.fft.rfft(windows)) if name == "fft-svm" else np.log(scipy.signal.welch(windows)[1]))

    model = SVC(C=10) if name == "fft-svm" else make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    model.fit(features(train.samples), train.labels)
    return lambda windows: list(model.predict(features(windows)))


def accuracy(name: str, task: Task, rows: list[Row], seed: int) -> float:
    parts = cut_windows(task, rows, seed)
    return float(np.mean(np.array(fitted(name, parts["train"], seed)(parts["test"].samples)) == parts["test"].labels))


def recordings_right(name: str, rows: list[Row], seed: int) -> list[bool]:
    """For each test recording, whether the commonest label among its windows is its own."""
    parts = cut_windows(Task("", []), rows, seed)
    votes: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    test = parts["test"]
    for path, truth, label in zip(
        test.paths, test.labels, fitted(name, parts["train"], seed)(test.samples), strict=True
    ):
        votes[path, truth][label] += 1
    return [counts.most_common(1)[0][0] == truth for (_, truth), counts in votes.items()]
