"""The headers of include/gpuabstract/math/ that a source gets only when it mentions their names."""

_STANDARD = (
    r"a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p|b)?|sqrt|cbrt|pow|hypot|erfc?|[lt]gamma|ceil|floor|trunc"
    r"|l{0,2}(round|rint)|nearbyint|f(abs|mod|min|max|dim|ma)|remainder|remquo|copysign|nextafter|ilogb"
    r"|is(nan|inf|finite)|signbit|ldexp|scalbl?n|frexp"
)
_PARTS = r"(frexp|i?logb|scalbl?n|modf|remquo|fdim|ll?(rint|round)|nan)f?|__(isnan|isinf|finite|signbit)f?"

# The header, a pattern for its names, and whether NVIDIA's compiler has them by itself.
MATH_HEADERS = (
    ("promotion", _STANDARD, False),
    ("parts", _PARTS, True),
    ("comparisons", r"fpclassify|is(normal|unordered|lessgreater|(greater|less)(equal)?)", False),
    ("roots", r"(r?norm([34]d)?|rhypot|rcbrt)f?|__frsqrt_rn", True),
    ("error_functions", r"(erfc?inv|erfcx|normcdf(inv)?)f?", True),
    ("bessel", r"([jy][01n]|cyl_bessel_i[01])f?", True),
    ("directed", r"__([fd](add|sub|mul|div|rcp|sqrt)|fmaf?(_ieee)?|\w+2(float|double))_r[zud]", True),
    ("packed", r"__v[a-z]+[24]|__vi\w+_[su](32|16x2)(_relu)?|__dp4a|__dp2a_(lo|hi)", True),
)
