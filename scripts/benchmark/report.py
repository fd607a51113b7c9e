"""The results as Markdown."""

import platform
from importlib.metadata import version
from operator import truediv
from statistics import median

import cpuinfo

import imgops

from .case import OURS, Case, Section

Turns = dict[str, dict[str, list[float]]]  # seconds, by case and then by contender
Times = dict[str, dict[str, float]]  # the best of them

AVX2, TWO_THREADS = "imgops, AVX2", "imgops, two threads"
OTHER = "other "  # before one of those, for another checkout
_PACKAGES = "imgops numpy pillow opencv-python-headless cykooz.resizer pyvips-binary scipy"
_PACKAGES += " scikit-image photutils sigal"
COLUMNS = ("Case", "imgops, ms", "Peer", "Peer, ms", "Ratio", "AVX2, ms", "Two threads")
_TEXTS = ("Case", "Peer", "Step in", "Family", "Peers")
SLOW_RATIO, STEEP_JUMP = 0.8, 3


def machine() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES.split())
    cpu = cpuinfo.get_cpu_info()
    return (
        f"{cpu.get('brand_raw', cpu['arch'])} (family {cpu.get('family')}, {cpu['count']} cores,"
        f" {imgops.info()['isa']}), {platform.system()}, Python {platform.python_version()};"
        f" {packages}."
    )


def best(turns: Turns) -> Times:
    return {case: {name: min(by[name]) for name in by} for case, by in turns.items()}


def fastest_peer(case: Case, times: Times) -> tuple[str, float]:
    """Its name, and its time over ours."""
    seconds = times[case.name]
    peer = min(case.peers.keys() & seconds, key=seconds.__getitem__)
    return peer, seconds[peer] / seconds[OURS]


def rounded(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:.0f}"


def row(case: Case, times: Times) -> tuple[str, ...]:
    seconds, (peer, ratio) = times[case.name], fastest_peer(case, times)
    return (
        case.name,
        rounded(1000 * seconds[OURS]),
        peer,
        rounded(1000 * seconds[peer]),
        f"**{rounded(ratio)}**",
        rounded(1000 * seconds[AVX2]) if AVX2 in seconds else "",
        f"{seconds[OURS] / seconds[TWO_THREADS]:.2f}" if TWO_THREADS in seconds else "",
    )


def table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """Without its empty columns."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    ruled = [(name, "---" if name in _TEXTS else "--:", *cells) for name, *cells in columns]
    return "".join(f"| {' | '.join(row)} |\n" for row in zip(*ruled, strict=True))


def tables(sections: list[Section], times: Times) -> str:
    return "\n".join(
        f"## {section.title}\n\n{section.method}\n\n{table(COLUMNS, rows)}"
        for section in sections
        if (rows := [row(case, times) for case in section.cases if case.name in times])
    )


def sweep_ratios(cases: list[Case], times: Times) -> dict[str, float]:
    """By name, for the cases that had a peer."""
    timed = [case for case in cases if case.peers.keys() & times[case.name]]
    return {case.name: fastest_peer(case, times)[1] for case in timed}


def sweep_jumps(cases: list[Case], times: Times) -> dict[tuple[str, str], float]:
    """By name and step: the neighbour's time for a sample over the case's own."""
    return {
        (case.name, step): times[case.name][step] / times[case.name][OURS]
        for case in cases
        for step in case.neighbours
    }


def listed(cases: list[Case], times: Times) -> list[Case]:
    names = {name for name, ratio in sweep_ratios(cases, times).items() if ratio < SLOW_RATIO}
    names |= {name for (name, _), jump in sweep_jumps(cases, times).items() if jump > STEEP_JUMP}
    return [case for case in cases if case.name in names]


def sweep(cases: list[Case], times: Times) -> str:
    """The worst ratios, and the largest jumps."""
    ratios, jumps = sweep_ratios(cases, times), sweep_jumps(cases, times)
    slow = [case for case in cases if ratios.get(case.name, 1) < SLOW_RATIO]
    slow.sort(key=lambda case: ratios[case.name])
    steep = sorted((key for key in jumps if jumps[key] > STEEP_JUMP), key=lambda key: -jumps[key])
    slow_rows = [(case.name.partition(": ")[2], *row(case, times)[1:]) for case in slow]
    steep_rows: list[tuple[str, ...]] = [
        (
            name.partition(": ")[2],
            rounded(1000 * times[name][OURS]),
            step,
            rounded(jumps[name, step]),
        )
        for name, step in steep
    ]
    return f"""The median ratio is {rounded(median(ratios.values()))}. \
Of {len(ratios)} cases, {len(slow)} are below {SLOW_RATIO}.

{table(COLUMNS, slow_rows)}
Of {len(jumps)} steps, {len(steep)} take over {STEEP_JUMP} times as long for each sample.

{table(("Case", "imgops, ms", "Step in", "Factor"), steep_rows)}"""


def below_target(cases: list[Case], times: Times) -> str:
    """For developers."""
    return "\n".join(
        f"Below its target of {case.target:.2g}: {case.name}, {rounded(ratio)}"
        for case in cases
        if case.target and (ratio := fastest_peer(case, times)[1]) < case.target
    )


def against(turns: Turns) -> str:
    """Our times over another checkout's, so above 1 is slower.

    Each is the median over neighbouring turns, which a slow spell of the machine hits alike.
    """
    header = "Case", "Other, ms", "This, ms", "Ratio", "AVX2", "Two threads"
    rows: list[tuple[str, ...]] = []
    for case, seconds in turns.items():
        ratios = [
            f"{median(map(truediv, seconds[name], seconds[OTHER + name])):.3f}"
            if name in seconds
            else ""
            for name in (OURS, AVX2, TWO_THREADS)
        ]
        both = (rounded(1000 * min(seconds[name])) for name in (OTHER + OURS, OURS))
        rows.append((case, *both, *ratios))
    return table(header, rows)
