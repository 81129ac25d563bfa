"""The variables in which every formula is written."""

from symbound.symbolic.parser import symbol

v = symbol("v")  # the natural parameter
m = symbol("m")  # the mean
y = symbol("y")  # a response, on the scale of the mean
eta = symbol("eta")  # the linear predictor
eta0 = symbol("eta0")  # the linear predictor at the target
mu = symbol("mu")  # the power of the likelihood ratio in the rate function
precision = symbol("precision")  # a row's weight over the dispersion

RESERVED = frozenset({v, m, y, eta, eta0, mu, precision})
