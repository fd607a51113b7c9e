"""The limit on pixels, which covers every picture that is read and every one that is made."""

from imgops.batch._errors import TooLargeError
from imgops.batch._terms import term


def require_within(max_pixels: int, pixels: int, subject: str = "the picture has") -> None:
    if pixels > max_pixels:
        remedy = f"{term('max_pixels')} raises this limit"
        raise TooLargeError(f"{subject} more than {max_pixels:,} pixels; {remedy}")
