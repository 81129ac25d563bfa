"""Generated code runs on its own and agrees with the library."""

import ast
import ctypes
import json
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache

import numpy as np
import pytest
import sympy as sp

import symbound as sb

ETA = np.r_[np.geomspace(1e-12, 700, 40), -np.geomspace(1e-12, 700, 40), 0]
HOSTILE = 'x */ int /* """ \' \\ ??/\n#error\nraise SystemExit \u00e9\0 \\'
MODELS = {
    "gaussian": lambda: sb.Model("gaussian"),
    "cloglog": lambda: sb.Model("binomial", "cloglog"),
    "gamma": lambda: sb.Model("gamma"),
    "bessel": lambda: sb.Model("von_mises", "canonical"),
    "erf": lambda: sb.Model("gaussian", "probit"),
    "root": lambda: sb.Model(sb.Family.from_variance("m*(1 + m)**2"), "canonical"),
    "polygamma": lambda: sb.Model(sb.Family.from_cumulant("loggamma(v)", "(0, oo)"), "canonical"),
    "hostile": lambda: sb.Model(sb.Family.from_variance("m", name=HOSTILE), "log"),
}


@cache
def source(name, language):
    return sb.generate(MODELS[name](), language)


def imported(text):
    namespace = {"__name__": __name__}
    exec(compile(text, "generated", "exec", dont_inherit=True), namespace)
    return namespace


def compiled(text, folder):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    (folder / "model.c").write_text(text, "ascii")
    flags = ["-std=c99", "-Wall", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, "model.c", "-o", "model.so", "-lm"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "model.so"))


def in_c(library, name, *arguments):
    function = getattr(library, name)
    function.restype = ctypes.c_double
    return [function(*map(ctypes.c_double, row)) for row in np.broadcast(*arguments)]


def cases():
    yield from ((name, (y, ETA)) for name in ("loglik", "score", "curvature") for y in (0.25, 1))
    for name in ("rate", "rate_gradient", "rate_hessian"):
        yield from ((name, (ETA, eta0, 0.3)) for eta0 in (ETA * (1 + 1e-9), np.roll(ETA, 3)))


def cancellation(model, kernel, y, eta, *_):
    """Near its zero, a score keeps only the rounding of exp, which differs between C and NumPy."""
    if kernel != "score" or y == model.family.support.high:
        return 0
    return np.nan_to_num(2e-14 * np.abs(model.score(y, eta) - model.score(y / 2, eta)), posinf=0)


@pytest.mark.parametrize("name", MODELS)
def test_both_languages_agree_with_the_library(name, tmp_path):
    model, module = MODELS[name](), imported(source(name, "numpy"))
    library = compiled(source(name, "c"), tmp_path)
    for kernel, arguments in cases():
        expected = getattr(model, kernel)(*arguments)
        assert np.isfinite(expected).sum() > 30
        np.testing.assert_array_equal(module[kernel](*arguments), expected)
        found, slack = in_c(library, kernel, *arguments), cancellation(model, kernel, *arguments)
        assert np.isclose(found, expected, 1e-10, 1e-300 + slack, equal_nan=True).all(), kernel


def test_the_module_fits_where_symbound_is_not_installed(tmp_path):
    (tmp_path / "cloglog.py").write_text(source("cloglog", "numpy"), "utf-8")
    X, y = np.c_[np.ones(6), np.arange(6.0)], [1, 3, 2, 6, 8, 9]
    script = f"""import sys
sys.modules.update(dict.fromkeys(["symbound", "sympy", "flint", "mpmath", "pandas"]))
import cloglog
fit = cloglog.fit({X.tolist()}, {y}, trials=[10] * 6)
print([*fit.coef.tolist(), *fit.stderr.tolist(), float(fit.deviance)])"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    fit = MODELS["cloglog"]().fit(X, y, trials=[10] * 6)
    assert json.loads(done.stdout) == pytest.approx(
        [*fit.coef, *fit.stderr, fit.deviance], rel=1e-9
    )


@pytest.mark.parametrize("name", ["cloglog", "root"])
def test_no_name_in_the_module_is_defined_twice(name):
    body = ast.parse(source(name, "numpy")).body
    names = [s.name for s in body if isinstance(s, ast.FunctionDef | ast.ClassDef)]
    targets = (t for s in body if isinstance(s, ast.Assign) for t in s.targets)
    names += [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)]
    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_a_constant_formula_returns_an_array():
    curvature = imported(source("gaussian", "numpy"))["curvature"]
    np.testing.assert_array_equal(curvature(np.zeros((2, 3)), 1.0), np.ones((2, 3)), strict=True)


def test_accumulate(tmp_path):
    model, rng = MODELS["cloglog"](), np.random.default_rng(0)
    X, y, weights, offset = rng.normal(size=(50, 3)), *rng.random((3, 50))
    theta, gradient, hessian = np.array([0.3, -1, 2]), np.empty(3), np.empty((3, 3))
    accumulate = compiled(source("cloglog", "c"), tmp_path).accumulate
    accumulate.restype = ctypes.c_double
    sizes = ctypes.c_size_t(50), ctypes.c_size_t(3)
    arrays = [
        a.ctypes.data_as(ctypes.c_void_p) for a in (X, y, weights, offset, theta, gradient, hessian)
    ]
    loglik, score, curvature = model.kernels.terms(y, X @ theta + offset)
    assert accumulate(*sizes, *arrays) == pytest.approx(weights @ loglik, rel=1e-12)
    np.testing.assert_allclose(gradient, X.T @ (weights * score), rtol=1e-11)
    np.testing.assert_allclose(hessian, -(X.T * weights * curvature) @ X, rtol=1e-11)
    bare = accumulate(*sizes, *arrays[:2], None, None, arrays[4], None, None)
    assert bare == pytest.approx(model.loglik(y, X @ theta).sum(), rel=1e-12)


@pytest.mark.parametrize("name", ["t0", "lambda", "weights"])
def test_a_free_parameter_is_an_argument_whatever_its_name(name, tmp_path):
    m, k = sp.symbols(["m", name], real=True)
    model = sb.Model(sb.Family.from_variance(m + m**2 / k), "log")
    module, library = imported(sb.generate(model)), compiled(sb.generate(model, "c"), tmp_path)
    for value in (0.05, 40):
        bound = sb.Model(model.family.bind(**{name: value}), "log")
        for kernel, arguments in [("score", (0, ETA)), ("rate", (ETA * 1.001, ETA, 0.5))]:
            expected = getattr(bound, kernel)(*arguments)
            np.testing.assert_allclose(module[kernel](*arguments, value), expected, rtol=1e-10)
            np.testing.assert_allclose(
                in_c(library, kernel, *arguments, value), expected, rtol=1e-10
            )
    X, y = np.c_[np.ones(5), np.arange(5.0)], [0, 2, 1, 7, 9]
    assert module["fit"](X, y, 40).coef == pytest.approx(bound.fit(X, y).coef, rel=1e-9)
    with pytest.raises(ValueError, match="must lie in"):
        module["loglik"](1, 1, -2)


@pytest.mark.parametrize("language", ["numpy", "c"])
def test_the_header_states_the_model_its_range_and_its_accuracy(language):
    head = source("gamma", language)[:1500]
    assert "gamma" in head and "eta in (0, oo)" in head and "against Arb" in head
    errors = [
        float(line.split(" at ")[0].split()[-1]) for line in head.splitlines() if "points" in line
    ]
    assert len(errors) == 4 and max(errors) < 1e-10


def test_bad_requests_are_refused():
    with pytest.raises(sb.InputError, match="numpy, c"):
        sb.generate(sb.Model("poisson"), "fortran")
    with pytest.raises(sb.InputError, match="Model"):
        sb.generate("poisson")
