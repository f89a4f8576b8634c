"""One-sided confidence bounds on rates, and on the difference of two."""

from math import sqrt

from scipy.special import betaincinv


def upper(rate: float, size: float, error: float) -> float:
    """Clopper and Pearson's upper bound, for a size that need not be whole."""
    if rate >= 1:
        return 1.0
    return float(betaincinv(rate * size + 1, size - rate * size, 1 - error))


def lower(rate: float, size: float, error: float) -> float:
    return 1 - upper(1 - rate, size, error)


def upper_difference(
    first: float, second: float, size: float, error: float, stretch: float = 1.0
) -> float:
    """An upper bound on `first - second`, the rates of two outcomes that exclude each other.

    It joins the two rates' own bounds by the method of variance estimates recovery. The first
    rate's distance to its bound is taken `stretch` times.
    """
    above = stretch * (upper(first, size, error) - first)
    below = second - lower(second, size, error)
    rest = (1 - first) * (1 - second)
    correlation = sqrt(first * second / rest) if rest > 0 else 0.0
    return first - second + sqrt(above**2 + below**2 + 2 * correlation * above * below)
