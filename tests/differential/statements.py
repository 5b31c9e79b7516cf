"""Random statements that end and have no race. Each kind is a function from a Place to lines."""

from dataclasses import dataclass, field, replace

from differential.expressions import INTEGERS, WORDS, Dice, Expressions

FULL = "0xffffffffu"
SOLITARY = ("reals", "arrays", "structs", "loops", "switches", "functions", "returns", "atomics")
COOPERATIVE = ("tallies", "barriers", "shared", "shuffles", "votes", "matches", "reductions", "masks")
KINDS = []


@dataclass(frozen=True)
class Place:
    """What is known at a point of a kernel, and so what may be written there."""

    dice: Dice
    name: str
    features: tuple
    threads: int
    types: tuple  # of a, b and c
    real: str  # the type of x
    whole_block: bool = True  # every thread that has not ended comes here
    mask: str | None = FULL  # the lanes that come here together, unless they have ended
    gaps: bool = False  # whether a shuffle can name a lane that is not here
    depth: int = 0
    extras: tuple = ()  # further integers that may be read
    functions: list = field(default_factory=list)

    @property
    def values(self):
        return Expressions(self.dice, self.extras)

    def inside(self, **changes):
        return replace(self, depth=self.depth + 1, **changes)

    def diverged(self, mask=None, **changes):
        return self.inside(whole_block=False, mask=mask, gaps=True, **changes)


def kind(*features, needs=None, nests=False, weight=2):
    """Lists a kind of statement, for kernels with all of `features` and places where `needs` is true."""

    def fits(place):
        return (
            all(feature in place.features for feature in features)
            and (needs is None or getattr(place, needs))
            and not (nests and place.depth >= 2)
        )

    def register(write):
        KINDS.extend([(fits, write)] * weight)
        return write

    return register


def statements(place, count=None):
    choices = [write for fits, write in KINDS if fits(place)]
    count = count or place.dice.pick(1, 1, 2)
    return [line for _ in range(count) for line in place.dice.pick(*choices)(place)]


def braces(head, lines):
    return [f"{head} {{".lstrip(), *(f"    {line}" for line in lines), "}"]


def mix(value):
    return f"h = h * 31 + {value};"


# One thread


@kind(weight=1)
def arithmetic(p):
    target = p.dice.pick("a", "b", "c")
    return [f"{target} {p.dice.pick('=', '^=')} {p.values.integer(2)};", mix(target)]


@kind("reals")
def real_arithmetic(p):
    return [f"x = {p.values.real(p.real, p.dice.between(1, 2))};", mix("bits(x)")]


@kind("reals")
def real_to_integer(p):
    loaded = f"in->{p.real}s[{p.values.variable()} & 63]"
    return [mix(f"({p.dice.pick(*WORDS)}){p.dice.pick('x', loaded)}")]


@kind("arrays")
def local_array(p):
    v = p.values
    return [f"list[{v.integer()} & 3] ^= {v.integer()};", mix(f"list[{v.variable()} & 3]")]


@kind("structs")
def struct(p):
    v = p.values
    members = ("r.tiny", "r.word", "r.wide", f"r.pair[{v.variable()} & 1]")
    change = p.dice.pick(f"{p.dice.pick(*members)} ^= {v.integer()};", f"r = turned(r, {v.integer()});")
    return [change, mix(p.dice.pick(*members))]


@kind("returns", weight=3)
def early_return(p):
    return [f"if ({p.values.rare_condition()}) {p.dice.pick('return;', '{ *out = ~h; return; }')}"]


@kind(nests=True, weight=1)
def branch(p):
    lines = braces(f"if ({p.values.condition()})", statements(p.diverged()))
    return lines + (braces("else", statements(p.diverged())) if p.dice.chance(0.5) else [])


@kind("loops", nests=True)
def loop(p):
    i = f"i{p.depth}"
    inner = p.diverged(extras=(*p.extras, i))
    body = statements(inner, 1)
    if p.dice.chance(0.6):
        body += [f"if ({inner.values.condition()}) {p.dice.pick('break', 'continue')};", mix(i)]
    return braces(f"for (int {i} = {p.values.variable()} & 3; {i} < 4; ++{i})", body)


@kind("switches", nests=True)
def switch(p):
    lines = []
    for label in ("case 0:", f"case {p.dice.between(1, 2)}: case 5:", "default:"):
        body = statements(p.diverged(), 1) if p.dice.chance(0.4) else [mix(p.values.operand(0))]
        lines += braces(label, body + ["break;"] * p.dice.chance(0.7))
    return braces(f"switch ({p.values.integer()} & 7)", lines)


@kind("functions", nests=True)
def call(p):
    """The function may wait for other threads wherever its caller may."""
    portable = tuple(f for f in p.features if f in ("loops", "switches", "shuffles", "votes", "barriers"))
    types = tuple(p.dice.pick(*INTEGERS) for _ in "bc")
    inner = p.inside(features=portable, types=(p.types[0], *types), extras=(), mask=p.mask and "mask")
    body = [*statements(inner), f"if ({inner.values.condition()}) return h;", "a ^= b;", "return h + c;"]
    name = f"{p.name}_f{len(p.functions)}"
    own = f"u64 h, {p.types[0]}& a, {types[0]} b, {types[1]} c"
    parameters = f"const Inputs* in, {own}, u32 t, u32 lane, u32 mask"
    inlining = p.dice.pick("", "__forceinline__ ", "__noinline__ ")
    p.functions.append(braces(f"__device__ {inlining}u64 {name}({parameters})", body))
    return [f"h = {name}(in, h, a, {p.values.integer()}, c, t, lane, {p.mask or 0});"]


@kind("recursion")
def recursion(p):
    """Where threads cooperate they recurse equally deep: nvcc 13.0 takes a warp to have come together again
    after the call, and an H100 then gives answers that vary."""
    name, v = f"{p.name}_f{len(p.functions)}", Expressions(p.dice)
    together = any(feature in COOPERATIVE for feature in p.features)
    depth, again = ("in->words[blockIdx.x]", "depth & 1") if together else (p.values.variable(), "h & 2")
    body = [
        f"if (depth == 0) return {v.integer()};",
        f"h ^= {name}(depth - 1, h + 1, {v.integer()}, a, b, t);",
        *[f"if ({again}) h += {name}(depth - 1, h, c, b, a, t);"] * p.dice.chance(0.4),
        f"return h * 31 + {v.integer()};",
    ]
    p.functions.append(braces(f"__device__ u64 {name}(int depth, u64 h, i32 a, u16 b, i8 c, u32 t)", body))
    return [f"h += {name}(((u32){depth} + {p.dice.between(0, 3)}) % 4, h, a, b, c, t);"]


# Atomics. What they return depends on the order of the threads, so it is dropped.


def atomic(p, totals):
    """A statement, and the member that it changes."""
    x = p.values.integer()
    function, member, operand = p.dice.pick(
        ("atomicAdd", "add", f"(u32){x}"),
        ("atomicSub", "sub", f"(u32){x}"),
        ("atomicOr", "ones", f"(u32)(t % 16 == 3) << ({x} & 31)"),
        ("atomicAnd", "zeros", f"~((u32)(t % 16 == 3) << ({x} & 31))"),
        ("atomicXor", "flips", f"(u32){x}"),
        ("atomicInc", "inc", "36u"),
        ("atomic_multiply", "product", f"(u32){x} | 1"),
        ("atomicMin", "low", f"(i32){x}"),
        ("atomicMax", "high", f"(i32){x}"),
        ("atomicAdd", "sum", f"(float)({x} & 15)"),  # whole numbers, whose sums are exact
        ("atomicAdd", "add64", f"(u64){x}"),
        ("atomicMin", "low64", f"(i64){x}"),
    )
    return f"{function}(&{totals}{member}, {operand});", member


@kind("atomics")
def global_atomic(p):
    return [atomic(p, "totals->")[0]]


@kind("tallies", needs="whole_block", weight=4)
def shared_atomic(p):
    update, member = atomic(p, "tally.")
    guard = f"if ({p.values.condition()}) " if p.dice.chance(0.5) else ""
    return [guard + update, "__syncthreads();", mix(f"(i64)tally.{member}"), "__syncthreads();"]


# Blocks. Outside these exchanges no thread touches `slots`.


@kind("barriers", needs="whole_block", weight=3)
def counting_barrier(p):
    return [mix(f"__syncthreads_count(({p.values.condition()}) != 0)")]


@kind("barriers", needs="whole_block", weight=1)
def voting_barrier(p):
    function, negation = p.dice.pick(("or", ""), ("and", "!"))
    return [mix(f"!__syncthreads_{function}({negation}(h % {p.threads + 1} == 0))")]


@kind("shared", needs="whole_block", weight=4)
def block_exchange(p):
    other = p.dice.pick(f"t + {p.dice.between(1, 40)}", f"{p.threads - 1} - t", "h")
    read = mix(f"slots[({other}) % {p.threads}]")
    return [f"slots[t] = {p.values.integer()};", "__syncthreads();", read, "__syncthreads();"]


@kind("shared", needs="whole_block", nests=True, weight=1)
def tree_reduction(p):
    step = [f"if (t < step && t + step < {p.threads}) slots[t] ^= slots[t + step];", "__syncthreads();"]
    return [
        f"slots[t] = {p.values.integer()};",
        "__syncthreads();",
        *braces("for (u32 step = 64; step; step /= 2)", step),
        mix("slots[0]"),
        "__syncthreads();",
    ]


@kind("barriers", needs="whole_block", nests=True, weight=3)
def uniform_control(p):
    word, i = f"in->words[blockIdx.x + {p.dice.between(0, 200)}]", f"i{p.depth}"
    if p.dice.chance(0.3):
        return braces(f"if ({word} & 1)", statements(p.inside())) + braces("else", statements(p.inside(), 1))
    body = statements(p.inside(extras=(*p.extras, i)))
    if p.dice.chance(0.4):
        body.append(f"if (__syncthreads_count(h & 1) % 3 == 0) {p.dice.pick('break', 'continue')};")
    return braces(f"for (int {i} = {word} % 3; {i} < 3; ++{i})", [*body, "__syncthreads();"])


# Warps


def from_one_branch_or_two(p, use):
    """`use()` writes the same operation each time, on new values."""
    if p.dice.chance(0.8):
        return [use()]
    return [f"if ({p.values.condition()}) {use()}", f"else {use()}"]


@kind("shuffles", needs="mask", weight=5)
def shuffle(p):
    width = p.dice.pick(32, 32, 32, 16, 8, 4, 2)
    n, first = p.dice.between(1, 31 if p.dice.chance(0.2) else width - 1), f"(lane & ~{width - 1})"
    index = p.dice.pick(str(n - 1), f"lane + {n}", "(t * 7 >> 1)")
    function, argument, source = p.dice.pick(
        ("__shfl_sync", index, f"{first} + ({index}) % {width}"),
        ("__shfl_up_sync", n, f"lane % {width} >= {n} ? lane - {n} : lane"),
        ("__shfl_down_sync", n, f"lane % {width} + {n} < {width} ? lane + {n} : lane"),
        ("__shfl_xor_sync", n, f"(lane ^ {n}) < {first} + {width} ? lane ^ {n} : lane"),
    )
    word, last = p.dice.pick(*WORDS), "" if width == 32 else f", {width}"
    lines = from_one_branch_or_two(
        p, lambda: f"got = {function}({p.mask}, ({word}){p.values.integer()}, {argument}{last});"
    )
    # What comes from a lane that takes no part is undefined.
    guard = f"if (__ballot_sync({p.mask}, 1) >> ({source}) & 1) " if p.gaps else ""
    return braces("", [f"{word} got;", *lines, guard + mix("got")])


@kind("votes", needs="mask", weight=4)
def vote(p):
    function = p.dice.pick("__ballot_sync", "__ballot_sync", "!__any_sync", "!__all_sync")
    return from_one_branch_or_two(p, lambda: mix(f"{function}({p.mask}, ({p.values.condition()}) != 0)"))


@kind("matches", needs="mask")
def match_any(p):
    word = p.dice.pick(*WORDS)
    return from_one_branch_or_two(
        p, lambda: mix(f"__match_any_sync({p.mask}, ({word})({p.values.integer()} & 0x100000003))")
    )


@kind("matches", needs="mask", weight=1)
def match_all(p):
    value = f"({p.dice.pick(*WORDS)})(t / {p.dice.pick(8, 16, 32, 48)})"
    return braces("", ["int same;", mix(f"__match_all_sync({p.mask}, {value}, &same)"), mix("!same")])


@kind("reductions", needs="mask", weight=3)
def reduction(p):
    operation = p.dice.pick("add", "min", "max", "and", "or", "xor")
    word = p.dice.pick("i32", "u32") if operation in ("min", "max") else "u32"
    return from_one_branch_or_two(
        p, lambda: mix(f"__reduce_{operation}_sync({p.mask}, ({word}){p.values.integer()})")
    )


@kind("shared", "masks", needs="mask", weight=4)
def warp_exchange(p):
    n, wait = p.dice.between(1, 31), f"__syncwarp({'' if p.mask == FULL else p.mask});"
    read = f"if (({p.mask} >> (lane ^ {n}) & 1) && (t ^ {n}) < {p.threads}) {mix(f'slots[t ^ {n}]')}"
    return [f"slots[t] = {p.values.integer()};", wait, read, wait]


@kind("masks", needs="mask", nests=True, weight=6)
def part_of_a_warp(p):
    m = f"m{p.depth}"
    if p.dice.chance(0.25):
        size = p.dice.pick(2, 4, 8, 16)
        tile = f"u32 {m} = {p.mask} & {2**size - 1:#x}u << (lane & ~{size - 1});"
        return braces("", [tile, *statements(p.diverged(m))])
    voted = f"__ballot_sync({p.mask}, ({p.values.condition()}) != 0)"
    fixed = f"{p.mask} & {p.dice.pick(0xFFFF, 0xFF00, 0x55555555, 0xF, p.dice.between(1, 2**32 - 1)):#x}u"
    lines = [f"u32 {m} = {p.dice.pick(voted, fixed)};"]
    lines += braces(f"if ({m} >> lane & 1)", statements(p.diverged(m)))
    if p.dice.chance(0.4):
        lines += braces("else", statements(p.diverged(f"({p.mask} & ~{m})"), 1))
    return braces("", lines)


@kind("masks", "loops", needs="mask", nests=True)
def warp_loop(p):
    """Each warp goes round as often as its slowest lane needs."""
    i = f"i{p.depth}"
    body = statements(p.inside(whole_block=False, extras=(*p.extras, i)))
    return braces(f"for (int {i} = h % 29 / 14 + t / 32 % 2; __any_sync({p.mask}, {i} > 0); --{i})", body)
