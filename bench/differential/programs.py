"""Random C programs over two bytes. A statement has its own line, and a block starts with a mark."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from .expressions import ELEMENTS, FEATURES, REACH, Expressions, Memory, Scope

PRELUDE = Path(__file__).with_name("prelude.h")
# With these the engine may fork where the source has no branch: on an object, a length or a callee.
FORKING_FEATURES = {"pointers", "heap", "copies", "calls"}


@dataclass(frozen=True)
class Program:
    text: str
    forks_only_at_branches: bool


def generate(seed: int, may_have_bugs: bool) -> Program:
    random = Random(seed)
    features = {feature for feature in FEATURES if random.random() < 0.55}
    if seed % 4 == 0:
        features -= FORKING_FEATURES
    risk = random.choice([0.04, 0.08, 0.15]) if seed % 3 and may_have_bugs else 0
    text = Writer(random, features, risk).program()
    heading = f"// Seed {seed}: {', '.join(sorted(features))}.\n"
    return Program(heading + PRELUDE.read_text() + text, not features & FORKING_FEATURES)


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())


class Writer(Expressions):
    def __init__(self, random: Random, features: set[str], risk: float) -> None:
        super().__init__(random, features, risk)
        self.names = 0
        self.marks = 2
        self.budget = 0
        self.loops = 0
        self.functions: list[str] = []
        self.globals: list[Memory] = []
        # Few types, so that a pointer has several objects to choose from.
        self.elements = random.sample(ELEMENTS, 2)

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def mark(self) -> str:
        self.marks += 1
        return f"MARK({self.marks});"

    def has(self, *features: str) -> bool:
        return bool(self.features.intersection(features))

    def program(self) -> str:
        parts = []
        for writable in [True, False] * self.has("arrays", "pointers", "copies"):
            length = self.random.choice([REACH, 7, 16, 40])
            array = Memory(self.name("g"), self.one_of(*self.elements), str(length), writable)
            values = ", ".join(self.constant() for _ in range(self.random.randint(2, length)))
            kind = array.element if writable else f"const {array.element}"
            parts.append(f"static {kind} {array.name}[{length}] = {{{values}}};")
            self.globals.append(array)
        for macro, writable in (("GLOBALS", True), ("CONSTANTS", False)):
            names = [f" X({each.name})" for each in self.globals if each.writable == writable]
            parts.append(f"#define {macro}(X){''.join(names)}")
        if self.has("calls"):
            parts += [self.function(), self.function()]
            parts.append(
                f"static __typeof__(&f1) const callees[] = {{{', '.join(self.functions)}}};"
            )
        self.scope = Scope(counters=["a", "b"], arrays=list(self.globals))
        body = [self.variables(4), self.objects(), self.statements(self.random.randint(12, 30))]
        body += [self.show(name) for name in self.scope.integers]
        body += [f"free({block.name});" for block in self.scope.blocks]
        body.append(f"return {self.below(256, 2)};")
        parts.append("static int run(u8 a, u8 b) {\n" + indented("\n".join(body)) + "\n}")
        return "\n" + "\n\n".join(parts) + "\n"

    def function(self) -> str:
        name = f"f{len(self.functions) + 1}"
        self.scope = Scope(integers=["x", "y"], counters=["depth"], arrays=list(self.globals))
        body = [self.mark(), self.variables(1), self.statements(3)]
        if self.random.random() < 0.4:
            again = f"y = {name}({self.integer(1)}, y, depth - 1);"
            body.append(f"if (depth) {self.braces(again)}")
        body.append(f"return {self.integer(2)};")
        self.functions.append(name)
        return f"static i64 {name}(u32 x, i16 y, u8 depth) {{\n" + indented("\n".join(body)) + "\n}"

    def variables(self, count: int) -> str:
        lines = []
        for _ in range(count):
            name = self.name("v")
            lines.append(f"{self.type()} {name} = {self.arithmetic(1)};")
            self.scope.integers.append(name)
        for kind in ["float", "double"] * self.has("floats"):
            name = self.name("r")
            lines.append(f"{kind} {name} = {self.real(1)};")
            self.scope.floats.append(name)
        if self.has("aggregates"):
            lines.append(f"union word word = {{{self.integer(1)}}};")
            lines.append(f"struct record record = {{{self.integer(1)}, {self.integer(1)}, 9}};")
            self.scope.has_aggregates = True
        return "\n".join(lines)

    def array(self, element: str) -> tuple[Memory, str]:
        array = Memory(self.name("s"), element, str(self.random.randint(REACH, 9)))
        values = ", ".join(self.operand(1) for _ in range(3))
        return (
            array,
            f"{element} {array.name}[{array.length}] = {{{values}}};\nTRACK({array.name});",
        )

    def objects(self) -> str:
        lines = []
        for element in self.elements * self.has("arrays", "pointers", "copies"):
            array, declaration = self.array(element)
            lines.append(declaration)
            self.scope.arrays.append(array)
        for element in self.elements * self.has("heap"):
            block = Memory(self.name("h"), element, self.name("n"))
            name, size = block.name, f"{block.length} * sizeof({element})"
            lines.append(f"u32 {block.length} = {REACH} + {self.below(self.random.randint(1, 9))};")
            lines.append(
                self.one_of(
                    f"{element} *{name} = calloc({block.length}, sizeof({element}));",
                    f"{element} *{name} = malloc({size});\n"
                    f"memset({name}, {self.operand(1)}, {size});",
                )
            )
            self.scope.blocks.append(block)
        for element in [*self.elements, "u8"] * self.has("pointers"):
            pointer = Memory(self.name("p"), element, str(REACH))
            lines.append(f"{element} *{pointer.name} = {self.address(element)};")
            targets = ", ".join(self.address(element) for _ in range(3))
            lines.append(f"{element} *{pointer.name}_table[3] = {{{targets}}};")
            self.scope.pointers.append(pointer)
        return "\n".join(lines)

    def address(self, element: str) -> str:
        """In an object of that type. A pointer to bytes may point into any."""
        # Without bugs, no pointer may outlive a block that is reallocated.
        blocks = self.scope.blocks if self.risk else self.scope.blocks[:1]
        read_only = self.dares()
        target = self.random.choice(
            [
                memory
                for memory in self.scope.arrays + blocks
                if element in (memory.element, "u8") and (memory.writable or read_only)
            ]
        )
        return f"({element} *)({target.name} + {self.below(f'({target.length} - {REACH - 1})')})"

    def statements(self, count: int) -> str:
        self.budget = count
        lines = []
        while self.budget > 0:
            lines.append(self.statement(3))
        return "\n".join(lines)

    def braces(self, *lines: str) -> str:
        return "{\n" + indented("\n".join([self.mark(), *lines])) + "\n}"

    def body(self, depth: int) -> str:
        return "\n".join(self.statement(depth - 1) for _ in range(self.random.randint(1, 2)))

    def statement(self, depth: int) -> str:
        self.budget -= 1
        nests, scope = depth > 0 and self.budget > 0, self.scope
        return self.pick(
            [
                (4, lambda: f"{self.one_of(*scope.integers)} = {self.integer(3)};"),
                (1, lambda: self.show(self.integer(2))),
                (0.7, self.leave),
                (4 * nests, lambda: self.branch(depth)),
                (1.2 * nests, lambda: self.switch(depth)),
                (1.5 * (nests and self.loops < 2), lambda: self.loop(depth)),
                (0.7 * (nests and self.has("heap")), lambda: self.variable_length_array(depth)),
                (4 * bool(scope.memories()), self.store),
                (3 * self.has("copies"), self.copy),
                (3 * bool(scope.pointers), self.point),
                (0.8 * bool(scope.blocks), self.reallocate),
                (2 * scope.has_aggregates, self.aggregate),
                (
                    1.5 * bool(scope.floats),
                    lambda: f"{self.one_of(*scope.floats)} = {self.real(2)};",
                ),
                (2 * bool(self.functions), self.call),
                (15 * self.risk, self.blunder),
            ]
        )

    def show(self, value: str) -> str:
        conversion, kind = self.random.choice(
            [("ld", "i64"), ("lx", "u64"), ("5d", "i16"), ("03u", "u8"), ("c", "u8")]
        )
        return f'printf("%{conversion} ", ({kind})({value}));'

    def leave(self) -> str:
        code = self.random.randint(1, 99)
        ways = [f"return {code};", f"exit({code});", *["break;", "continue;"] * 2 * self.loops]
        return f"if ({self.rare()}) {self.braces(self.one_of(*ways))}"

    def branch(self, depth: int) -> str:
        text = f"if ({self.condition()}) {self.braces(self.body(depth))}"
        return (
            f"{text} else {self.braces(self.body(depth))}" if self.random.random() < 0.5 else text
        )

    def switch(self, depth: int) -> str:
        span = self.random.choice([5, 8, 30])
        lines = [f"switch ({self.below(span, 2)}) {{"]
        first, second, third, fourth = self.random.sample(range(span), 4)
        for label in [f"case {first}", f"case {second}: case {third}", f"case {fourth}", "default"]:
            ending = self.one_of("\nbreak;", "\nbreak;", "")
            lines.append(f"{label}: {self.braces(self.statement(depth - 2) + ending)}")
        return "\n".join([*lines, "}"])

    def loop(self, depth: int) -> str:
        counter, start = self.name("k"), self.integer(1)
        heading = self.one_of(
            f"for (u32 {counter} = (u32)({start}) % 4; {counter}; {counter}--)",
            f"for (u8 {counter} = {start}; {counter} > 9; {counter} /= 4)",
            f"for (i32 {counter} = 0; {counter} < {self.random.randint(2, 4)}; {counter}++)",
        )
        self.scope.counters.append(counter)
        self.loops += 1
        body = self.body(depth)
        self.loops -= 1
        self.scope.counters.pop()
        return f"{heading} {self.braces(body)}"

    def variable_length_array(self, depth: int) -> str:
        array = Memory(self.name("s"), self.one_of(*ELEMENTS), self.name("n"))
        lines = [
            f"u32 {array.length} = 1 + {self.below(6)};",
            f"{array.element} {array.name}[{array.length}];",
            f"TRACK({array.name});",
            f"memset({array.name}, {self.operand(1)}, sizeof {array.name});",
        ]
        self.scope.temporaries.append(array)
        lines += [self.store(), self.body(depth)]
        self.scope.temporaries.pop()
        return self.braces(*lines)

    def target(self) -> Memory:
        return self.random.choice([each for each in self.scope.memories() if each.writable])

    def store(self) -> str:
        memory = self.target()
        return f"SET({memory.name}, {self.index(memory, 1)}) = {self.integer(2)};"

    def copy(self) -> str:
        to, source = self.target(), self.random.choice(self.scope.memories())
        sizes = [f"{each.length} * sizeof({each.element})" for each in (to, source)]
        room = f"__builtin_elementwise_min({sizes[0]}, {sizes[1]})"
        # Either side may start one byte in, so that the ranges of one object differ.
        shifted = [
            f"(u8 *){each.name} + {self.one_of('0', '1')}"
            if each in self.scope.arrays + self.scope.blocks
            else each.name
            for each in (to, source)
        ]
        length = self.below(f"({room} + {self.one_of('2', '3') if self.dares() else '0'})")
        distinct = to != source and not {to, source} & set(self.scope.pointers)
        function = "memcpy" if distinct or self.dares() or self.dares() else "memmove"
        return self.one_of(
            *[f"{function}({shifted[0]}, {shifted[1]}, {length});"] * 2,
            f"memset({shifted[0]}, {self.operand(1)}, {length});",
        )

    def point(self) -> str:
        pointer = self.random.choice(self.scope.pointers)
        name, slot = pointer.name, f"{pointer.name}_table[{self.below(3)}]"
        return self.one_of(
            f"{name} = {self.address(pointer.element)};",
            f"{name} = {slot};",
            f"{name} = {slot};",
            f"{slot} = {self.one_of(name, self.address(pointer.element))};",
        )

    def reallocate(self) -> str:
        block, length = self.scope.blocks[-1], self.name("n")
        name, size = block.name, f"sizeof({block.element})"
        clear = f"memset({name} + {block.length}, 1, ({length} - {block.length}) * {size});"
        return self.braces(
            f"u32 {length} = {REACH} + {self.below(8)};",
            f"{name} = realloc({name}, {length} * {size});",
            f"if ({length} > {block.length}) {self.braces(clear)}",
            f"{block.length} = {length};",
        )

    def aggregate(self) -> str:
        return self.one_of(
            *[f"{self.field()} = {self.integer(2)};"] * 3,
            f"word.{self.one_of('single', 'real')} = (i16)({self.integer(1)}) * 0.3f;",
            f"record = (struct record){{.middle = record.tag, .large = {self.integer(1)}}};",
        )

    def call(self) -> str:
        callee = self.one_of(*self.functions)
        if "a" in self.scope.counters and self.random.random() < 0.4:
            callee = f"callees[{self.below(2)}]"
        arguments = f"{self.integer(1)}, {self.integer(1)}, {self.below(3, 0)}"
        return f"{self.one_of(*self.scope.integers)} = {callee}({arguments});"

    def blunder(self) -> str:
        """Something that is a bug for a few inputs, at once or later."""
        blunders = [f"assert({self.comparison(1)});", "abort();"]
        for block in self.scope.blocks:
            blunders += [f"free({block.name});", f"free({block.name} + {self.below(2)});"]
        for pointer in self.scope.pointers:
            blunders.append(f"{pointer.name} = NULL;")
            if not self.loops:
                array, declaration = self.array(pointer.element)
                blunders.append(
                    f"{declaration}\n{pointer.name} = {array.name};\nEND({array.name});"
                )
        return f"if ({self.rare()}) {self.braces(self.one_of(*blunders))}"
