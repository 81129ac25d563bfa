"""Time every command from a cold start, on a usual input and on one ten times as large.

Run: python benchmarks/commands.py [COMMAND ...]
"""

import math
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

LOGISTIC = "rows{n}.csv 'y ~ .' --family binomial"

# (arguments with the size as {n}, what the size counts, the usual size)
CASES = [
    ("--help", "", None),
    ("certify beetles.csv 'killed ~ dose' --family binomial --trials exposed", "", None),
    (f"fit {LOGISTIC}", "rows", 10_000),
    (f"certify {LOGISTIC} --certificate set{{n}}.json", "rows", 1000),
    (f"certify {LOGISTIC} --html page.html", "rows", 1000),
    ("check set{n}.json", "rows", 1000),
    ("simulate rows1000.csv 'y ~ .' --family binomial --replicates {n}", "replicates", 2000),
    ("table penalty-mass --p 1..{n} --digits 50", "rows", 20),
    ("derive --family binomial --link cloglog", "", None),
    ("derive --variance 'm*(1 + m)**2' --link log", "", None),
    ("generate --family binomial --link cloglog", "", None),
    ("generate --variance 'm*(1 + m)**2' --link log --language c", "", None),
    ("prove 'exp(t) >= {series}' --where 't in [0, oo)'", "terms", 3),
    ("infimum '(exp(u) - 1 - u)/u**2' --where 'u in (0, {n}]'", "wide", 1),
]


def write_rows(folder: Path, n: int) -> None:
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 4))
    y = rng.random(n) < 1 / (1 + np.exp(-0.3 - 0.3 * X.sum(axis=1)))
    table = np.column_stack([X, y])
    np.savetxt(folder / f"rows{n}.csv", table, "%.6g", ",", header="a,b,c,d,y", comments="")


def seconds(arguments: str, n: int, folder: Path) -> float:
    series = " + ".join(["1", *(f"t**{k}/{math.factorial(k)}" for k in range(1, min(n, 100)))])
    command = [sys.executable, "-m", "symbound", *shlex.split(arguments.format(n=n, series=series))]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def main(chosen: list[str]) -> None:
    print("| `symbound ...` | Usual N | Seconds | At 10 N |\n|---|---|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(Path(__file__).resolve().parents[1] / "beetles.csv", folder)
        for n in (1000, 10_000, 100_000):
            write_rows(folder, n)
        for arguments, unit, n in CASES:
            if chosen and arguments.split()[0] not in chosen:
                continue
            usual = seconds(arguments, n or 0, folder)
            size, large = (
                (f"{n:,} {unit}", f"{seconds(arguments, 10 * n, folder):.2f}") if n else ("", "")
            )
            shown = arguments.format(n="N", series="1 + t + ...")
            print(f"| `{shown}` | {size} | {usual:.2f} | {large} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
