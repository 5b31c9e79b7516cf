"""Fills one backend's column of math.md, by compiling a call of every function: make_math.py BACKEND."""

import re
import sys
from pathlib import Path

import gpuabstract as gpu

PAGE = Path(__file__).with_name("math.md")
HEADING = "## Functions by backend\n\n"
ARCHITECTURES = {"cuda": "sm_80", "hip": "gfx90a", "level_zero": None, "host": None}
MODES = "_r{n,z,u,d}"
# Names, with alternatives in braces, and the arguments of a call.
ROWS = {
    "{,a}{sin,cos,tan}{,h}{,f} {sin,cos}pi{,f}": "x",
    "sincos{,pi}": "x, doubles, doubles",
    "sincos{,pi}f __sincosf": "x, floats, floats",
    "exp{,2,10,m1}{,f} log{,2,10,1p}{,f} {,r}{sqrt,cbrt}{,f}": "x",
    "pow{,f} atan2{,f} {,r}hypot{,f}": "x, x",
    "{,r}norm3d{,f} fma{,f}": "x, x, x",
    "{,r}norm4d{,f}": "x, x, x, x",
    "{,r}norm": "i, doubles",
    "{,r}normf": "i, floats",
    "erf{,c,cx,inv,cinv}{,f} normcdf{,inv}{,f} {l,t}gamma{,f}": "x",
    "{j,y}{0,1}{,f} cyl_bessel_i{0,1}{,f}": "x",
    "{j,y}n{,f}": "i, x",
    "{ceil,floor,trunc,nearbyint}{,f} {,l,ll}{rint,round}{,f}": "x",
    "fabs{,f} {,i}logb{,f} is{nan,inf,finite} signbit": "x",
    "f{min,max,dim,mod}{,f} {remainder,copysign,nextafter}{,f} fdivide{,f}": "x, x",
    "{ldexp,scalbn,scalbln}{,f}": "x, i",
    "frexp{,f}": "x, ints",
    "remquo{,f}": "x, x, ints",
    "modf{,f}": "x, floats",
    "nan{,f}": '""',
    "__{sin,cos,tan,tanh,exp,exp10,log,log2,log10,saturate}f __frsqrt_rn": "x",
    "__powf __fdividef __{f,d}{add,sub,mul,div}" + MODES: "x, x",
    "__{f,d}{rcp,sqrt}" + MODES: "x",
    "__fma{,f,f_ieee}" + MODES: "x, x, x",
    "__{float,double}2{int,uint,ll,ull}" + MODES + " __double2float" + MODES: "x",
    "__{int,uint,ll,ull}2float" + MODES + " __{ll,ull}2double" + MODES + " __{,u}int2double_rn": "i",
    "__float_as_{,u}int __double_as_longlong __double2{hi,lo}int": "x",
    "__{,u}int_as_float __longlong_as_double": "i",
    "{,l,ll}abs __{brev,clz,ffs,popc}{,ll} __nv_bswap{16,32,64}": "i",
    "{,u,ll,ull}{min,max} __{,u}mul{24,hi,64hi} __{,u}{,r}hadd __hiloint2double": "i, i",
    "__byte_perm __fns __funnelshift_{l,r}{,c} __{,u}sad __dp4a __dp2a_{lo,hi}": "i, i, i",
    "__v{abs,neg}{,ss}{2,4}": "i",
    "__v{add,sub}{,ss,us}{2,4} __v{absdiff,avg,min,max,sad}{s,u}{2,4} __vhaddu{2,4}": "i, i",
    "__v{cmp,set}{eq,ne}{2,4} __v{cmp,set}{lt,le,gt,ge}{s,u}{2,4} __vi{min,max}_s{32,16x2}_relu": "i, i",
    "__vi{min3,max3,addmin,addmax}_{s,u}{32,16x2} __vi{min3,max3,addmin,addmax}_s{32,16x2}_relu": "i, i, i",
    "__vib{min,max}_{s,u}32": "i, i, flags",
    "__vib{min,max}_{s,u}16x2": "i, i, flags, flags",
    "__ld{g,ca,cg,cs,lu,cv}": "floats",
    "__st{wb,cg,cs,wt}": "floats, x",
}
KERNEL = """
struct Sink {{
    volatile double* place;
    template <class T> friend __device__ void operator,(T value, Sink sink) {{ *sink.place = value; }}
}};
__global__ void call(float x, int i, float* floats, double* doubles, int* ints, bool* flags) {{
{}
}}
"""


def expanded(pattern: str) -> list[str]:
    if not (choice := re.search(r"\{(.*?)\}", pattern)):
        return [pattern]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return [name for part in choice[1].split(",") for name in expanded(before + part + after)]


def refused(backend: str, calls: list[str], quick: bool) -> list[str]:
    ending = ";\n" if quick else ", Sink{doubles};\n"
    source = KERNEL.format("".join(call + ending for call in calls))
    try:
        gpu.compile(source, backend, ARCHITECTURES[backend])
    except gpu.CompileError:
        if not (half := len(calls) // 2):
            return calls
        return refused(backend, calls[:half], quick) + refused(backend, calls[half:], quick)
    return []


def page(backend: str, quick: bool = False) -> str:
    """The page, with this backend's column made afresh. `quick` drops the results, so no code is made."""
    introduction, _, table = PAGE.read_text().partition(HEADING)
    old = {cells[0]: cells[1:] for cells in (line.strip("| ").split(" | ") for line in table.splitlines())}
    names = {row: [name for pattern in row.split() for name in expanded(pattern)] for row in ROWS}
    calls = [f"{name}({arguments})" for row, arguments in ROWS.items() for name in names[row]]
    missing = {call.partition("(")[0] for call in refused(backend, calls, quick)}
    lines = [[f"{len(calls)} functions", *ARCHITECTURES], ["---"] * (1 + len(ARCHITECTURES))]
    for row in ROWS:
        title = " ".join(f"`{pattern}`" for pattern in row.split())
        cells = dict(zip(ARCHITECTURES, old.get(title, "????"), strict=True))
        lacking = ", ".join(f"`{name}`" for name in names[row] if name in missing)
        cells[backend] = f"not {lacking}" if lacking else "yes"
        lines.append([title, *cells.values()])
    return introduction + HEADING + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


if __name__ == "__main__":
    PAGE.write_text(page(sys.argv[1]))
