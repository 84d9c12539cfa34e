"""Times kernel regression at uneven times against celerite2, whose kernel is a damped oscillator and not a Gaussian."""

import subprocess
import sys
from functools import partial

import celerite2
import numpy as np
from timing import header, processor, row, seconds_for


def ours(length: int, sigma2: float, error_bars: bool) -> float:
    command = [f"{sys.argv[1]}/bench/regression", str(length), str(sigma2), "bars" if error_bars else "values"]
    return float(subprocess.check_output(command))


def theirs(length: int, sigma2: float, error_bars: bool) -> float:
    random = np.random.default_rng(1)
    times, values = np.cumsum(random.uniform(0.2, 1.8, length)), random.normal(size=length)

    def work() -> object:
        process = celerite2.GaussianProcess(celerite2.terms.SHOTerm(sigma=1, w0=sigma2**-0.5, Q=0.5**0.5))
        process.compute(times, diag=1)
        return process.predict(values, return_var=error_bars)

    return min(seconds_for(work) for _ in range(3))


header(processor(), "rkhsnet", "celerite2")
for error_bars, length in ((False, 1_000_000), (True, 4000)):
    for sigma2 in (1, 10, 100):
        name = f"{length}, σ² {sigma2}{', error bars' if error_bars else ''}"
        row(name, partial(ours, length, sigma2, error_bars), partial(theirs, length, sigma2, error_bars), 3)
