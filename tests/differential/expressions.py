"""Random expressions with no side effect and no undefined behaviour."""

import random
from dataclasses import dataclass

WORDS = ("i32", "u32", "i64", "u64")
INTEGERS = ("i8", "u8", "i16", "u16", *WORDS)
CONSTANTS = (
    *("1", "3", "-1", "-7", "127", "255", "0x8000", "65535"),
    *("0x7fffffff", "0x80000000u", "0x1234567890ll"),
)


class Dice:
    """Draws only on `Random.random`, the one method whose sequence Python promises to keep."""

    def __init__(self, seed):
        self.fraction = random.Random(seed).random

    def between(self, low, high):
        return low + int(self.fraction() * (high - low + 1))

    def chance(self, probability):
        return self.fraction() < probability

    def pick(self, *choices):
        return choices[self.between(0, len(choices) - 1)]


@dataclass
class Expressions:
    """Over the hash `h`, the integers `a`, `b` and `c`, the thread's number `t`, and `extras`."""

    dice: Dice
    extras: tuple = ()

    def variable(self):
        return self.dice.pick("a", "b", "c", "h", "t", *self.extras)

    def operand(self, depth):
        return self.dice.pick(*CONSTANTS) if self.dice.chance(0.25) else self.integer(depth)

    def integer(self, depth=1):
        """Of any integer type. Whatever could overflow is done on unsigned words."""
        if depth == 0:
            return self.variable()
        pick = self.dice.pick
        x, y = self.integer(depth - 1), self.operand(self.dice.between(0, depth - 1))
        word, width = pick(*WORDS), pick(32, 32, 64)
        return pick(
            f"((u{width}){x} {pick('+', '-', '*')} (u{width}){y})",
            f"(({pick('i8', 'u8', 'i16')}){x} {pick('+', '-', '*')} ({pick('i8', 'i16', 'u16')}){y})",
            f"({x} {pick('^', '^', '&', '|')} {y})",
            f"(({pick(*INTEGERS)}){x})",
            f"((u{width}){x} << ({y} & {width - 1}))",
            f"(({pick('i', 'u')}{width}){x} >> ({y} & {width - 1}))",
            f"(({word}){x} {pick('/', '%')} ({pick('1 +', '-2 -')} (i32)({y} & 63)))",
            f"({x} {pick('<', '>=')} {y} ? {self.variable()} : ~{self.variable()})",
            f"{pick('min', 'max')}(({word}){x}, ({word}){y})",
            pick(
                f"{pick('__popc', '__clz', '__ffs', '__brev')}((u32){x})",
                f"{pick('__popcll', '__clzll', '__ffsll', '__brevll')}((u64){x})",
                f"{pick('__mulhi', '__umulhi')}((u32){x}, (u32){y})",
            ),
        )

    def condition(self):
        """Usually differs between the lanes of a warp."""
        pick, between = self.dice.pick, self.dice.between
        simple = pick(
            f"{self.integer()} & {pick(1, 2, 4)}",
            f"(u32){self.variable()} % {between(2, 5)} {pick('==', '!=')} 1",
            f"{self.variable()} < {self.integer()}",
            f"t {pick('<', '>=')} {between(1, 48)}",
            f"lane {pick('<', '>', '!=')} {between(0, 31)}",
        )
        if self.dice.chance(0.15):
            return f"({simple}) {pick('&&', '||')} ({self.variable()} & 8)"
        return simple

    def rare_condition(self):
        return self.dice.pick(
            f"h % {self.dice.between(3, 9)} == 1",
            f"t >= {self.dice.between(10, 70)}",
            f"lane % 8 == {self.dice.between(0, 7)}",
            f"t / 16 == {self.dice.between(0, 2)}",
            "t / 32 == 1",
        )

    def real(self, kind, depth):
        """Exactly rounded. A product is never written `*`, which a compiler may fuse with a sum."""
        pick = self.dice.pick
        if depth == 0:
            loaded = f"in->{kind}s[{self.variable()} & 63]"
            return pick("x", loaded, loaded, f"({kind})({pick(*INTEGERS)})h")
        x, y = self.real(kind, depth - 1), self.real(kind, 0)
        prefix, suffix = ("__f", "f") if kind == "float" else ("__d", "")
        return pick(
            f"({x} {pick('+', '-')} {y})",
            f"({x} / {y})",
            f"{prefix}mul_rn({x}, {y})",
            f"{prefix}add_rn({prefix}mul_rn({x}, {y}), x)",
            f"fma{suffix}({x}, {y}, x)",
            f"{pick('sqrt', 'fabs', 'floor', 'ceil', 'trunc', 'rint')}{suffix}({x})",
            f"({x} < {y} ? x : -{y})",
            f"({kind})(float){x}",
        )
