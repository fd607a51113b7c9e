"""Write the networks out as Cython, for network.pyx to include.

A step reads two new rows and gives two rows of results. Where a network remembers, a wire that
depends only on older rows was computed in an earlier step, and is read from that step's history.
"""

from collections import Counter
from functools import cache

from .networks import SortingNetwork, Wire, all_networks, gate, sample

_SIZES = (1, 2, 4, 8)  # of a key


@cache
def _moved_down(wire: Wire, rows: int) -> Wire:
    if wire.operation == "sample":
        return sample((wire.cell[0] + rows, wire.cell[1]))
    return gate(wire.operation, *(_moved_down(source, rows) for source in wire.inputs))


class _StepWriter:
    """The statements of one step of a network."""

    def __init__(self, network: SortingNetwork) -> None:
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
            plane, column = divmod(wire.cell[1], self.network.side)
            offset = f"{column} * pixel_bytes" + f" + {plane} * pitch" * bool(plane)
            return f"load_once(row{wire.cell[0]}, x + {offset})"
        if age := self._age(wire):
            return self._history(_moved_down(wire, 2 * age), age)
        a, b = (self._name(source) for source in wire.inputs)
        least = gate("min", *wire.inputs)
        if wire.operation == "min":
            return f"minimum({a}, {b}, size)"
        if least in self.computed:
            return f"maximum_given({a}, {b}, {self._name(least)}, size)"
        return f"maximum({a}, {b}, size)"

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


def _function(step: _StepWriter) -> list[str]:
    """Not a fused function, whose every gate Cython would translate four times."""
    name = step.network.name
    lines = [
        f"cdef inline bint {name}(Network self, const NetworkStep* step, int size) noexcept nogil:",
        "    cdef Py_ssize_t i, x, pixel_bytes = self.job.source.pixel_bytes",
        *["    cdef Py_ssize_t pitch = self.ring.pitch"] * (step.network.shape == "cube"),
        "    cdef Transfer rows = step.rows",
        f"    cdef vec {', '.join(step.names.values())}",
    ]
    lines += [
        f"    cdef uint8_t[::1] row{y} = self.ring.row({y})"
        for y in sorted({wire.cell[0] for wire in step.names if wire.operation == "sample"})
    ]
    if step.history_vectors:
        lines += [
            f"    cdef Py_ssize_t history_length = step.vectors * {step.history_vectors}",
            "    cdef vec[::1] history = borrow(&self.history[0, 0], history_length)",
        ]
    recall, start = [], 0
    for depth, wires in sorted(step.wires_at_depth.items()):
        for age in range(1, depth + 1):
            kept, turn = f"kept{depth}_age{age}", f"(step.number + {depth - age}) % {depth}"
            lines += [
                f"    cdef Py_ssize_t {kept}_start = {start} + {turn} * {wires}",
                f"    cdef vec[::1] {kept} = history",  # or each turn would test it for an owner
            ]
            first = f"history[i * {step.history_vectors} + {kept}_start]"
            recall.append(f"{kept} = borrow(&{first}, {wires})")
        start += depth * wires
    upper, lower = (step.names[wire] for wire in step.results)
    body = [
        "x = min(i * VECTOR_BYTES, rows.row_bytes - VECTOR_BYTES)  # the last overlaps",
        *recall,
        "if rows.prefetches:",
        "    prefetch_later_rows(&step.rows, x)  # the copy's would take up registers",
        "encode_vector(&rows, x, size)",
        *step.lines,
        f"decode_vector(&rows, x, {upper}, {lower}, size)",
    ]
    lines += [
        "    for i in range(step.vectors):",
        *(f"        {line}" for line in body),
        "    return encoded_nan(&rows, size)",
    ]
    for size in _SIZES:
        lines += [
            f"cdef bint {name}_{size}(Network self, const NetworkStep* step) noexcept nogil:",
            f"    return {name}(self, step, {size})",
        ]
    return lines


def cython_source() -> str:
    steps = [_StepWriter(network) for network in all_networks()]
    lines = [
        "# Generated by codegen/emit.py.",
        "from imgops._core.kernels.simd cimport maximum, maximum_given, minimum",
        "from imgops._core.kernels.simd.memory cimport load_once",
        "from .network_io cimport decode_vector, encode_vector, encoded_nan, prefetch_later_rows",
        "",
    ]
    for step in steps:
        lines += _function(step)
    lines.append("cdef StepFunction step_function(int network, int size) noexcept:")
    table = {}
    for number, step in enumerate(steps):
        network = step.network
        table[network.shape, network.side, network.rank] = number, step.history_vectors
        for size in _SIZES:
            lines.append(f"    if network == {number} and size == {size}:")
            lines.append(f"        return {network.name}_{size}")
    return "\n".join([*lines, f"NETWORKS = {table}", ""])
