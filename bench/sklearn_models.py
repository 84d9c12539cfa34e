"""Two plain spectral classifiers from scikit-learn, on the splits and at the noise levels of task_list.py."""

import numpy as np
import scipy.signal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from task_list import RANDOM_SHARES, Row, Signal, Task, read_channel

NAMES = ("fft-svm", "psd-logistic")


def cut_windows(task: Task, rows: list[Row], seed: int) -> dict[str, tuple[Signal, list[str]]]:
    """The windows and labels for training and for the test. Training also gets what a network validates on."""
    random = np.random.default_rng(seed)
    lowest = min(int(row.get("rate", 1)) for row in rows)
    parts: dict[str, tuple[list[Signal], list[str]]] = {"train": ([], []), "test": ([], [])}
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
            parts[part][0].append((window - window.mean()) / window.std() if task.scale == "window" else window)
            parts[part][1].append(row["label"])
    return {part: (np.array(windows), labels) for part, (windows, labels) in parts.items()}


def accuracy(name: str, task: Task, rows: list[Row], seed: int) -> float:
    def features(windows: Signal) -> Signal:
        return np.asarray(np.abs(np.fft.rfft(windows)) if name == "fft-svm" else np.log(scipy.signal.welch(windows)[1]))

    parts = {part: (features(windows), labels) for part, (windows, labels) in cut_windows(task, rows, seed).items()}
    model = SVC(C=10) if name == "fft-svm" else make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    return float(model.fit(*parts["train"]).score(*parts["test"]))
