"""CPU seconds to derive a model and decide its conditions, each in a fresh process."""

import subprocess
import sys

MODELS = (
    '"binomial", "logit"',
    '"binomial", "probit"',
    '"gamma", "log"',
    'Family.named("negative_binomial", size=3), "log"',
    'Family.named("tweedie", power=1.5), "log"',
    'Family.from_variance("m*(1 + m)**2"), "log"',
    'Family.from_variance("m + m**3"), Link.from_mean("sinh(eta)")',
    'Family.from_cumulant("log(sinh(v)/v)"), "canonical"',
    'Family.from_cumulant("-log(cos(v))"), Link.from_natural("tanh(eta)")',
    'Family.from_density("exp(v*y)/y", "[1, oo)", discrete=True), "canonical"',
    'Family.from_density("exp(v*y)", "[0, 1]"), "logit"',
)
# Importing SymPy, NumPy and python-flint is not counted.
SCRIPT = """
import time, flint, numpy, sympy
marks = [time.process_time()]
from symbound.families import Family, Link, derive
f = derive({model})
f.loglik, f.score, f.curvature, f.information, f.predictor
marks.append(time.process_time())
f.rate, f.rate_gradient, f.rate_hessian
marks.append(time.process_time())
from symbound.families.conditions import model_conditions
statuses = [condition.status for condition in model_conditions(f)]
marks.append(time.process_time())
decided = f"{{len(statuses) - statuses.count('undecided')}} of {{len(statuses)}}"
print(*(f"{{end - start:.2f}}" for start, end in zip(marks, marks[1:])), decided, sep=" | ")
"""


def main() -> None:
    print("| Model | Row formulas (s) | Rate (s) | Conditions (s) | Decided |")
    print("|---|---|---|---|---|")
    for model in MODELS:
        command = [sys.executable, "-c", SCRIPT.format(model=model)]
        print(f"| `{model}` | {subprocess.check_output(command, text=True).strip()} |", flush=True)


if __name__ == "__main__":
    main()
