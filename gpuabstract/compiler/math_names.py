"""The headers of include/gpuabstract/math/ that a source gets only when it mentions their names."""

_STANDARD = (
    r"a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p|b)?|sqrt|cbrt|pow|hypot|erfc?|[lt]gamma|ceil|floor|trunc"
    r"|l{0,2}(round|rint)|nearbyint|f(abs|mod|min|max|dim|ma)|remainder|remquo|copysign|nextafter|ilogb"
    r"|is(nan|inf|finite)|signbit|ldexp|scalbl?n|frexp"
)

# The header, a pattern for its names, and whether NVIDIA's compiler has them by itself.
MATH_HEADERS = (("promotion", _STANDARD, False),)
