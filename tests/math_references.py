"""Computes correctly rounded values of the maths functions. Needs mpmath and scipy.

With no argument it rewrites the conformance suite's file. With a number of rows it measures the default
device instead, and prints the functions that go beyond NVIDIA's bounds.
"""

import functools
import re
import sys

import mpmath as mp
import numpy as np
from scipy import special

import gpuabstract as gpu
from gpuabstract.testing.conformance.test_math_accuracy import BOUNDS, REFERENCES, errors

CIRCULAR = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
SAME_NAMES = ["exp", "expm1", "log", "log10", "log1p", "hypot"]


def length(*parts):
    return mp.sqrt(sum(part * part for part in parts))


def rough_length(*parts):
    return functools.reduce(np.hypot, parts)


def erfcinv(t):
    x = mp.mpf(float(special.ndtri_exp(float(mp.log(t / 2)))) / -(2**0.5))
    for _ in range(4):
        x += (mp.erfc(x) - t) * mp.exp(x * x) * mp.sqrt(mp.pi) / 2
    return x


def rough_sinpi(x):
    return np.copysign(0, x) if x % 1 == 0 else np.sin(np.pi * x)


# Each function in mpmath, and in double precision for the zeros, poles and infinities that mpmath lacks.
FUNCTIONS = {
    **{name: (getattr(mp, name), getattr(np, name)) for name in [*CIRCULAR, *SAME_NAMES]},
    **{f"a{name}": (getattr(mp, f"a{name}"), getattr(np, f"arc{name}")) for name in [*CIRCULAR, "tan2"]},
    "sinpi": (mp.sinpi, rough_sinpi),
    "cospi": (mp.cospi, lambda x: 0.0 if x % 1 == 0.5 else np.cos(np.pi * x)),
    "exp2": (lambda x: 2**x, np.exp2),
    "exp10": (lambda x: 10**x, special.exp10),
    "log2": (lambda x: mp.log(x, 2), np.log2),
    "pow": (mp.power, np.power),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), lambda x: 1 / np.sqrt(x)),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), np.cbrt),
    "rcbrt": (lambda x: mp.sign(x) / mp.cbrt(abs(x)), lambda x: 1 / np.cbrt(x)),
    **dict.fromkeys(("norm3d", "norm4d"), (length, rough_length)),
    **dict.fromkeys(
        ("rhypot", "rnorm3d", "rnorm4d"), (lambda *x: 1 / length(*x), lambda *x: 1 / rough_length(*x))
    ),
    "erf": (mp.erf, special.erf),
    "erfc": (mp.erfc, special.erfc),
    "erfcx": (lambda x: mp.erfc(x) * mp.exp(x * x), special.erfcx),
    "erfinv": (mp.erfinv, lambda u: np.copysign(special.erfinv(u), u)),
    "erfcinv": (lambda t: erfcinv(t) if t != 1 else 0, lambda t: 0.0 if 0 < t < 2 else special.erfcinv(t)),
    "normcdf": (mp.ncdf, special.ndtr),
    "normcdfinv": (lambda t: -mp.sqrt(2) * erfcinv(2 * t) if t != 0.5 else 0, special.ndtri),
    "lgamma": (
        mp.loggamma,
        lambda x: abs(x) if np.isinf(x) else special.gammaln(max(x, 1e-300) if x > 0 else x),
    ),
    "tgamma": (
        mp.gamma,
        lambda x: 1 / x if x == 0 else np.nan if x < 0 and not x % 1 > 0 else special.gamma(x),
    ),
    "cyl_bessel_i0": (lambda x: mp.besseli(0, x), lambda x: abs(x) if abs(x) > 800 else special.i0(x)),
    "cyl_bessel_i1": (lambda x: mp.besseli(1, x), lambda x: x * np.inf if abs(x) > 800 else x),
    "jn": (
        mp.besselj,
        lambda n, x: x if np.isnan(x) else 1.0 if x == n == 0 else np.copysign(0, x if n % 2 else 1),
    ),
    "yn": (mp.bessely, lambda n, x: 0.0 if x == np.inf else -np.inf if x == 0 else np.nan),
}


def value(call, row):
    name, *arguments = re.findall(r"\w+", re.sub(r"^([jy])([01])\(", r"\1n(\2,", call))
    numbers = [np.float64(row.get(argument, argument)) for argument in arguments]
    precise, rough = FUNCTIONS[name]
    usual = rough(*numbers)
    if not all(np.isfinite(x) and x for x in numbers[name in ("jn", "yn") :]):
        return usual
    if name in ("jn", "yn") or np.isfinite(usual):
        exact = precise(*map(mp.mpf, map(float, numbers)))
        if exact and not isinstance(exact, mp.mpc):
            return float(exact)
    return usual


def inputs(real, rows):
    """x and y are anywhere, p is positive, u is within 1 of 0, and t is within 1 of 1."""
    limits, random = np.finfo(real), np.random.default_rng(0)

    def mixed(*kinds):
        return np.choose(np.arange(rows) % len(kinds), kinds)

    def sizes(lowest, highest):
        return 2 ** random.uniform(lowest, highest, rows)

    def signs():
        return random.choice([-1, 1], rows)

    least = limits.minexp - limits.nmant
    drawn = {
        "x": signs() * mixed(sizes(-3, 3), sizes(0, 5), sizes(2, 10), sizes(-40, 20)),
        "y": signs() * sizes(-4, 4),
        "p": mixed(sizes(-2, 3), sizes(0, 7), sizes(least, limits.maxexp - 1)),
        "u": signs() * mixed(sizes(-3, 0), sizes(-30, 0), 1 - sizes(-limits.nmant, -1)),
        "t": mixed(random.uniform(0, 2, rows), sizes(-12, 0), sizes(least, 0)),
    }
    edges = [0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 2, 0.5, limits.smallest_subnormal]
    return {letter: real([*edges, *values]) for letter, values in drawn.items()}


def references(rows):
    found = {}
    for real in (np.float32, np.float64):
        columns = inputs(real, rows)
        table = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        with mp.workdps(40), np.errstate(all="ignore"):
            columns |= {call: real([value(call, row) for row in table]) for call in BOUNDS}
        found |= {f"{np.dtype(real).name} {name}": column for name, column in columns.items()}
    return found


def measure(expected):
    with gpu.device().stream() as stream:
        for index, real in enumerate((np.float32, np.float64)):
            results, found = errors(stream, real, expected)
            for call, (text, values, units) in found.items():
                for line in results.complaints(text, values, units <= BOUNDS[call][index]):
                    print(f"{np.nanmax(units):.0f} units, not {BOUNDS[call][index]}: {line}")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(references(int(sys.argv[1])))
    else:
        np.savez_compressed(REFERENCES, **references(60))
