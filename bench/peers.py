"""Times rkhsnet's training steps and PyTorch's in turn, after checking that both compute the same losses."""

import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
import torch_models

ROUNDS = 7
SECONDS = 0.5


def torch_step(case: Path) -> Callable[[], float]:
    network, shape = torch_models.load(case.with_suffix(".safetensors"))
    facts = json.loads(case.read_text())
    inputs = torch.tensor(facts["inputs"]).reshape(-1, *shape)
    labels = torch.tensor(facts["labels"])
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    def step() -> float:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(inputs), labels)
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    for ours in facts["losses"]:
        if not math.isclose(ours, theirs := step(), rel_tol=1e-5):
            sys.exit(f"{case.stem}: rkhsnet has the loss {ours}, but PyTorch has {theirs}")
    return step


def time_peer(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    count = 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        work()
        count += 1
    return elapsed / count * 1e6


def time_ours(program: str, name: str) -> float:
    options = [f"--benchmark_filter=^{name}$", "--benchmark_format=json", f"--benchmark_min_time={SECONDS}"]
    output = subprocess.run([program, *options], capture_output=True, check=True).stdout
    return float(json.loads(output)["benchmarks"][0]["real_time"])


def main() -> None:
    program = sys.argv[1]
    warnings.filterwarnings("ignore", "Using padding='same'")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, folder], check=True)
        cases = sorted(Path(folder).glob("*.json"))
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        print(processor[1] if processor else "", "|", json.loads(cases[0].read_text())["simd"])
        print(f"PyTorch {torch.__version__}; float, one thread, batch 64; medians of {ROUNDS} rounds\n")
        print(f"{'training step':14}{'rkhsnet':>12}{'PyTorch':>12}{'ratio':>8}  range")
        for case in cases:
            step = torch_step(case)
            rounds = [(time_ours(program, case.stem), time_peer(step)) for _ in range(ROUNDS)]
            ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
            ratios = sorted(peer / own for own, peer in rounds)
            spread = f"{statistics.median(ratios):8.1f}  {ratios[0]:.1f} to {ratios[-1]:.1f}"
            print(f"{case.stem:14}{ours:9.0f} µs{theirs:9.0f} µs{spread}")


if __name__ == "__main__":
    main()
