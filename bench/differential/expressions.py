"""Random C expressions that have no side effects, and no undefined behaviour but on purpose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

ELEMENTS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
UNUSUAL = ["u5", "i13", "i24", "u48", "u128", "i128"]
EDGES = [0, 1, 2, 7, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0xFFFF, 2**31 - 1, 2**31, 2**63 - 1, 2**63]
FEATURES = ["arrays", "pointers", "heap", "copies", "aggregates", "floats", "calls", "widths"]
# Every pointer has at least this many elements before it reaches its object's end.
REACH = 4

Choices = Sequence[tuple[float, Callable[[], str]]]


@dataclass(frozen=True)
class Memory:
    """An array, a heap block or a pointer."""

    name: str
    element: str
    length: str
    """In elements, as a C expression."""
    writable: bool = True


@dataclass
class Scope:
    """What a piece of code may name."""

    integers: list[str] = field(default_factory=list)
    counters: list[str] = field(default_factory=list)
    """Integers that must not be assigned."""
    floats: list[str] = field(default_factory=list)
    arrays: list[Memory] = field(default_factory=list)
    blocks: list[Memory] = field(default_factory=list)
    pointers: list[Memory] = field(default_factory=list)
    temporaries: list[Memory] = field(default_factory=list)
    """Arrays that no pointer may point to."""
    has_aggregates: bool = False

    def memories(self) -> list[Memory]:
        return self.arrays + self.blocks + self.pointers + self.temporaries


class Expressions:
    def __init__(self, random: Random, features: set[str], risk: float) -> None:
        self.random = random
        self.features = features
        self.risk = risk
        """The chance that an operation is left unguarded."""
        self.scope = Scope()
        self.turns = 1000

    def pick(self, choices: Choices) -> str:
        weights, makers = zip(*choices, strict=True)
        return str(self.random.choices(makers, weights)[0]())

    def one_of(self, *texts: str) -> str:
        return self.random.choice(texts)

    def dares(self) -> bool:
        return self.random.random() < self.risk

    def turn(self) -> str:
        self.turns += 1
        return f"TURN({self.turns})"

    def type(self) -> str:
        return self.random.choice(ELEMENTS + UNUSUAL * ("widths" in self.features))

    def constant(self) -> str:
        if self.random.random() < 0.3:
            return f"{self.random.choice(EDGES):#x}ul"
        return str(self.random.getrandbits(self.random.choice([3, 5, 8, 8, 16, 31])))

    def variable(self) -> str:
        return self.random.choice(self.scope.integers + self.scope.counters)

    def below(self, bound: int | str, depth: int = 1) -> str:
        return f"(u32)({self.integer(depth)}) % {bound}"

    def index(self, memory: Memory, depth: int) -> str:
        if not self.dares():
            return self.below(memory.length, depth)
        return self.one_of(
            self.below(f"({memory.length} + 1)", depth),
            f"{self.below(memory.length, depth)} + ({self.rare()}) * {self.one_of('9', '400')}",
            f"(i32)({self.below(memory.length, depth)}) - ({self.rare()})",
        )

    def rare(self) -> str:
        return f"{self.below(self.random.randint(5, 40))} == {self.random.randint(1, 4)}"

    def field(self) -> str:
        return self.one_of(
            "word.whole",
            f"word.halves[{self.below(2, 0)}]",
            f"word.quarters[{self.below(4, 0)}]",
            f"word.bytes[{self.below(8, 0)}]",
            *(f"record.{name}" for name in ("tag", "small", "middle", "large")),
            f"record.pair[{self.below(2, 0)}]",
        )

    def load(self, depth: int) -> str:
        memory = self.random.choice(self.scope.memories())
        return f"AT({memory.name}, {self.index(memory, depth)})"

    def integer(self, depth: int) -> str:
        if depth <= 0:
            return self.variable()
        depth -= 1
        return self.pick(
            [
                (2, self.variable),
                (8, lambda: self.arithmetic(depth)),
                (12 * self.risk, lambda: self.unguarded(depth)),
                (1.5, lambda: f"({self.type()})({self.integer(depth)})"),
                (1, lambda: self.builtin(depth)),
                (0.7, lambda: f"({self.comparison(depth)})"),
                (0.3, lambda: self.conditional(depth)),
                (4 * bool(self.scope.memories()), lambda: self.load(depth)),
                (2 * self.scope.has_aggregates, self.field),
                (1 * bool(self.scope.floats), lambda: f"truncated({self.real(depth + 1)})"),
            ]
        )

    def operand(self, depth: int) -> str:
        return self.constant() if self.random.random() < 0.4 else self.integer(depth)

    def arithmetic(self, depth: int) -> str:
        width = self.random.choice([32, 32, 64] + [128] * ("widths" in self.features))
        left, right = f"({self.integer(depth)})", f"({self.operand(depth)})"
        unsigned, signed = f"(u{width})", f"(i{width})"
        either, divide = self.one_of(unsigned, signed), self.one_of("/", "%")
        wrapping = f"({unsigned}{left} {self.one_of(*'++--*&|^')} {unsigned}{right})"
        return self.one_of(
            *[wrapping] * 6,
            f"({unsigned}{left} << ((u32){right} % {width}))",
            f"({either}{left} >> ((u32){right} % {self.one_of('8', str(width))}))",
            f"({either}{left} {divide} ((u8){right} + 1))",
            f"({signed}{left} {divide} (-2 - (u8){right}))",
            f"({self.one_of('~', '-')}{unsigned}{left})",
        )

    def unguarded(self, depth: int) -> str:
        width = self.random.choice([32, 64])
        left, right = f"(i{width})({self.integer(depth)})", f"({self.integer(depth)})"
        near = 2 ** (width - 1) - self.random.randint(100, 250)
        return self.one_of(
            f"({left} {self.one_of(*'+-*')} (i{width}){right})",
            f"((u8){right} + {near})",
            f"(-{near} - (u8){right})",
            f"((i8){right} * {near // self.random.randint(60, 127)})",
            f"(-(i{width})((u{width}){right} << {width - 5}))",
            f"({left} {self.one_of('/', '%')} (i8){right})",
            f"((i{width})((u{width}){right} << {width - 3}) / (i8)({self.variable()} | 1))",
            f"({left} >> (u8){right} % {width + 3})",
            f"((i{width})(u8)({self.variable()}) << (u8){right} % {width - 5})",
        )

    def builtin(self, depth: int) -> str:
        value, other = f"({self.integer(depth)})", f"({self.operand(depth)})"
        element = self.random.choice(ELEMENTS)
        operation = self.one_of("add", "sub", "mul")
        return self.one_of(
            f"__builtin_popcountl({value})",
            f"__builtin_{self.one_of('clz', 'ctz')}((u32){value} | 0x400)",
            f"__builtin_bswap{self.one_of('16', '32', '64')}({value})",
            f"__builtin_rotateleft{self.one_of('8', '32', '64')}({value}, {other})",
            f"__builtin_{operation}_overflow(({element}){value}, (i32){other}, &({element}){{0}})",
            f"__builtin_elementwise_{self.one_of('min', 'max', 'add_sat', 'sub_sat')}"
            f"(({element}){value}, ({element}){other})",
        )

    def conditional(self, depth: int) -> str:
        sides = [f"({self.turn()}, (i64)({self.integer(depth)}))" for _ in range(2)]
        return f"({self.comparison(depth)} ? {sides[0]} : {sides[1]})"

    def real(self, depth: int) -> str:
        kind = self.one_of("float", "double")
        if depth <= 0:
            converted = f"({kind})({self.random.choice(ELEMENTS)})({self.variable()})"
            return self.one_of(*self.scope.floats, converted, converted)
        left = self.real(depth - 1)
        right = self.one_of(self.real(depth - 1), f"{self.random.uniform(-9, 9):.3f}f", "1e37f")
        return self.one_of(
            *(f"({left} {operator} {right})" for operator in "+-*/"),
            f"({kind}){left}",
            f"__builtin_{self.one_of('fabs', 'sqrt', 'floor', 'trunc')}({left})",
            *(["word.single", "word.real"] if self.scope.has_aggregates else []),
        )

    def comparison(self, depth: int) -> str:
        operator = self.one_of("<", "<=", ">", ">=", "==", "!=")
        value, kind = f"({self.integer(depth)})", self.type()
        pointers = [f"(void *){pointer.name}" for pointer in self.scope.pointers]
        return self.pick(
            [
                (3, lambda: f"(u8){value} {operator} {self.random.randrange(256)}"),
                (3, lambda: f"({kind}){value} {operator} ({kind})({self.integer(depth)})"),
                (1, lambda: f"(u16){value} == {self.random.getrandbits(9)}"),
                (1, lambda: f"({value} & {1 << self.random.randrange(8)}) != 0"),
                (1, lambda: f"(i8){value} < 0"),
                (2 * bool(self.scope.floats), lambda: f"{self.real(1)} {operator} {self.real(1)}"),
                (0.7 * (len(pointers) > 1), lambda: " == ".join(self.random.sample(pointers, 2))),
            ]
        )

    def condition(self) -> str:
        first = self.comparison(2)
        if self.random.random() < 0.75:
            return first
        return f"{first} {self.one_of('&&', '||')} ({self.turn()}, {self.comparison(1)})"
