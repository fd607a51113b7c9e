"""Sorting Photoshop's image resources by what they mean to a person."""

from imgops.batch._document import iptc
from imgops.batch._document.metadata import Extra, ExtraKey, Lifetime

_KINDS = (
    ("Photoshop's paths", iptc.PATHS, Lifetime.SAME_VIEW),  # points are fractions of the sides
    ("Photoshop's caption or copyright mark", iptc.STATEMENTS, Lifetime.ALWAYS),
    ("Photoshop's measurements", iptc.MEASUREMENTS, Lifetime.SAME_PIXELS),
)


def extras_in(block: bytes) -> list[Extra]:
    found = [*iptc.resources(iptc.other_resources(block))]
    return [
        Extra(name, key=ExtraKey.PHOTOSHOP, data=data, lifetime=lifetime)
        for name, numbers, lifetime in (_KINDS if found else ())
        if (data := b"".join(whole for number, _, whole in found if number in numbers))
    ]
