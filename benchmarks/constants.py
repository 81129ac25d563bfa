"""Tables and large constants, against mpmath's quadrature. Prints a Markdown table."""

import time

import mpmath as mp
from sympy.core.cache import clear_cache

import symbound as sb
from symbound.reports.tables import build_table, render_table

DIGITS = 100


def timed(work):
    """The result and the CPU time of one run, with nothing left in SymPy's cache."""
    clear_cache()
    start = time.process_time()
    return work(), time.process_time() - start


def quadrature(penalty, p):
    """𝔓* at δ = 1, with the range cut at the integrand's kink and peak."""
    if penalty == "logarithmic":
        return p * mp.quad(lambda t: t ** (p - 1) / (1 + t) ** (p + 1), [0, p, mp.inf])
    points = [1, (1 + mp.sqrt(2 * p + 1)) / 2, mp.inf]
    return 1 + p * mp.quad(lambda t: mp.exp(-((t - 1) ** 2)) * t ** (p - 1), points)


def compare(penalty):
    def ours():
        table = build_table("penalty-mass", p="1..100", digits=DIGITS, penalty=penalty)
        render_table(table, "csv")
        return [row[table.columns.index("value")] for row in table.rows]

    values, fast = timed(ours)
    with mp.workdps(DIGITS + 5):
        quadrature(penalty, 2)  # mpmath computes its nodes once
        references, slow = timed(lambda: [quadrature(penalty, p) for p in range(1, 101)])
        error = max(abs(mp.mpf(a) / b - 1) for a, b in zip(values, references, strict=True))
    task = f"100-row, 100-digit table of the {penalty} mass (differs by {float(error):.0e})"
    print(f"| {task} | {fast:.3f} | {slow:.2f} | {slow / fast:.0f}x |")


def main():
    constants, theorems, large = sb.constants, sb.theorems, 100_000
    render_table(build_table("penalty-mass", p=101, delta=2))  # imports
    print("| Task | symbound (s) | mpmath.quad (s) | Speed-up |\n|---|---:|---:|---:|")
    compare("quadratic")
    compare("logarithmic")
    tasks = {
        "ball volume": lambda: constants.ball_volume(large),
        "entropy": lambda: constants.entropy(large),
        "quadratic mass": lambda: constants.penalty_mass(sb.Penalty.quadratic(0.37), large),
        "logarithmic mass": lambda: constants.penalty_mass(sb.Penalty.logarithmic(0.37), large),
        "optimised critical value": lambda: theorems.critical_value(
            theorems.quadratic_bound(theorems.gaussian_mean(large)).at(s=0)
        ).optimise(),
    }
    for name, make in tasks.items():
        seconds = timed(lambda make=make: make().decimal(DIGITS))[1]
        print(f"| {name}, p = {large:,}, 100 digits | {seconds:.3f} | | |")


if __name__ == "__main__":
    main()
