"""Write the networks out as Cython, for network.pyx to include.

A step reads two new rows and gives two rows of results. Where a network remembers, a wire that
depends only on older rows was computed in an earlier step, and is read from that step's history.
"""

from collections import Counter
from functools import cache

from .networks import Network, Wire, all_networks, gate, sample


@cache
def _moved_down(wire: Wire, rows: int) -> Wire:
    if wire.operation == "sample":
        return sample((wire.cell[0] + rows, wire.cell[1]))
    return gate(wire.operation, *(_moved_down(source, rows) for source in wire.inputs))


class _Step:
    """The statements of one step of a network."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.results = [
            wire for run in (network.upper, network.lower) for wire in run.wires.values()
        ]
        self.computed: set[Wire] = set()
        self.recalled: set[Wire] = set()
        self.depths: dict[Wire, int] = {}  # for how many steps each remembered wire is kept
        for wire in self.results:
            self._require(wire)

        self.slots: dict[Wire, int] = {}
        self.history_vectors = 0
        self.wires_at_depth = Counter[int]()
        for wire in sorted(self.depths, key=lambda wire: wire.serial):
            self.slots[wire] = self.wires_at_depth[self.depths[wire]]
            self.wires_at_depth[self.depths[wire]] += 1
            self.history_vectors += self.depths[wire]

        self.names: dict[Wire, str] = {}
        self.lines: list[str] = []
        for wire in sorted(self.computed, key=lambda wire: wire.serial):
            self._name(wire)

    def _age(self, wire: Wire) -> int:
        if wire.operation == "sample" or not self.network.remembers:
            return 0
        return (self.network.side - wire.cell[0]) // 2

    def _require(self, wire: Wire) -> None:
        if age := self._age(wire):
            self.recalled.add(wire)
            wire = _moved_down(wire, 2 * age)
            self.depths[wire] = max(age, self.depths.get(wire, 0))
        if wire.inputs and wire not in self.computed:
            self.computed.add(wire)
            for source in wire.inputs:
                self._require(source)

    def _history(self, wire: Wire, age: int) -> str:
        return f"kept{self.depths[wire]}_age{age}[{self.slots[wire]}]"

    def _expression(self, wire: Wire) -> str:
        if wire.operation == "sample":
            return f"load_once(row{wire.cell[0]} + x + {wire.cell[1]} * pixel_bytes)"
        if age := self._age(wire):
            return self._history(_moved_down(wire, 2 * age), age)
        a, b = (self._name(source) for source in wire.inputs)
        least = gate("min", *wire.inputs)
        if wire.operation == "min":
            return f"lesser({a}, {b}, size)"
        if least in self.computed:
            return f"greater_given({a}, {b}, {self._name(least)}, size)"
        return f"greater({a}, {b}, size)"

    def _name(self, wire: Wire) -> str:
        """Return the variable that holds a wire, computing it first if need be."""
        if wire not in self.names:
            expression = self._expression(wire)
            self.names[wire] = f"w{len(self.names)}"
            self.lines.append(f"{self.names[wire]} = {expression}")
            if depth := self.depths.get(wire):
                self._name(_moved_down(wire, -2 * depth))  # about to be overwritten
                self.lines.append(f"{self._history(wire, depth)} = {self.names[wire]}")
        return self.names[wire]


def _function(step: _Step) -> list[str]:
    lines = [
        f"cdef bint {step.network.name}(const Step* step, key_t key) noexcept nogil:",
        "    cdef int size = sizeof(key_t)",
        "    cdef Py_ssize_t i, x, pixel_bytes = step.pixel_bytes",
        "    cdef Stream stream = step.stream",
        f"    cdef vec {', '.join(step.names.values())}",
    ]
    lines += [
        f"    cdef const uint8_t* row{y} = step.rows[{y}]"
        for y in sorted({wire.cell[0] for wire in step.names if wire.operation == "sample"})
    ]
    advance, start = [], 0
    for depth, wires in sorted(step.wires_at_depth.items()):
        for age in range(1, depth + 1):
            turn = f"(step.number + {depth - age}) % {depth}"
            lines.append(
                f"    cdef vec* kept{depth}_age{age} = step.history + {start} + {turn} * {wires}"
            )
            advance.append(f"kept{depth}_age{age} += {step.history_vectors}")
        start += depth * wires
    upper, lower = (step.names[wire] for wire in step.results)
    body = [
        "x = min(i * VECTOR_BYTES, stream.last)",
        "take_in(&stream, x, key)",
        *step.lines,
        f"put_out(&stream, x, {upper}, {lower}, key)",
        *advance,
    ]
    return [
        *lines,
        "    for i in range(step.vectors):",
        *(f"        {line}" for line in body),
        "    return took_nan(&stream, key)",
        "",
        "",
    ]


def cython_source() -> str:
    steps = [_Step(network) for network in all_networks()]
    lines = [
        "# Generated by codegen/emit.py.",
        "from .simd cimport greater, greater_given, lesser, load_once",
        "from .stream cimport put_out, take_in, took_nan",
        "",
    ]
    for step in steps:
        lines += _function(step)
    lines.append("cdef bint run_step(int network, const Step* step, key_t key) noexcept nogil:")
    for number, step in enumerate(steps):
        lines += [f"    if network == {number}:", f"        return {step.network.name}(step, key)"]
    table = {step.network.name: (number, step.history_vectors) for number, step in enumerate(steps)}
    return "\n".join([*lines, "", "", f"cdef dict NETWORKS = {table}", ""])
