"""Prove each network by the 0/1 principle: min and max that rank all 0/1 inputs rank any input.

A network is a tree of merges. Sorted 0/1 runs differ only in their number of ones, so trying
every pair of those numbers on every merge covers every input of the whole network.
"""

import numpy as np
import pytest

from imgops.rank import kernels
from imgops.rank.kernels.codegen import networks

from .reference import mask_of


def evaluate(wire, known):
    if wire not in known:
        assert wire.inputs, "a merge reads a sample that is in neither of its runs"
        a, b = (evaluate(source, known) for source in wire.inputs)
        known[wire] = a & b if wire.operation == "min" else a | b
    return known[wire]


def prove(run):
    if not run.parts:
        assert run.wires == {0: networks.sample(*run.cells)}
        return
    a, b = run.parts
    assert a.cells.isdisjoint(b.cells) and a.cells | b.cells == run.cells
    zeros = np.meshgrid(*(np.arange(len(part.cells) + 1) for part in run.parts))
    known = {
        wire: rank >= part_zeros
        for part, part_zeros in zip(run.parts, zeros, strict=True)
        for rank, wire in part.wires.items()
    }
    for rank, wire in run.wires.items():
        np.testing.assert_array_equal(evaluate(wire, known), rank >= sum(zeros))
    prove(a)
    prove(b)


@pytest.mark.parametrize("network", networks.all_networks(), ids=lambda network: network.name)
def test_network_finds_its_rank(network):
    side = network.side
    mask = (
        np.ones((side, side**2)) if network.shape == "cube" else mask_of(network.shape, side, side)
    )
    for top, run in enumerate((network.upper, network.lower)):
        assert run.cells == {(top + y, x) for y, x in np.argwhere(mask)}
        assert list(run.wires) == [network.rank]
        prove(run)


def test_the_networks_proved_are_those_that_were_built(isa):
    proved = {(network.shape, network.side, network.rank) for network in networks.all_networks()}
    assert proved == set(kernels.network.NETWORKS)
