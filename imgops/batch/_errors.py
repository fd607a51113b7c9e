"""Why a file fails, and how that is told."""


class DamagedError(ValueError):
    """The file is empty, cut short or corrupt.

    Examples
    --------
    >>> from imgops import batch
    >>> try:
    ...     batch.convert(b"GIF89a")
    ... except batch.DamagedError as error:
    ...     print(error)
    damaged file: it is truncated
    """


class UnsupportedError(ValueError):
    """The file may be sound, but imgops cannot read it, or cannot write it as was asked.

    Examples
    --------
    >>> from imgops import batch
    >>> try:
    ...     batch.convert(b"%PDF-1.7")
    ... except batch.UnsupportedError as error:
    ...     print(str(error)[:31])
    not a picture in a known format
    """


class TooLargeError(ValueError):
    """The picture or its result has more pixels than `max_pixels`, or than its format holds.

    It is also raised if no quality meets `max_bytes`.

    Examples
    --------
    >>> import io
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("L", (40, 30)).save(upload := io.BytesIO(), "PNG")
    >>> try:
    ...     batch.convert(upload.getvalue(), max_pixels=1000)
    ... except batch.TooLargeError as error:
    ...     print(error)
    the picture has more than 1,000 pixels; `max_pixels` raises this limit
    """


def damaged(cause: str = "it is truncated") -> DamagedError:
    return DamagedError(f"damaged file: {cause}")


def explain(error: BaseException, is_ours: bool = True) -> str:
    """Word an exception for a user, who is already told which file it concerns.

    `is_ours` says that only our code ran, so that an unforeseen kind of error is our bug.
    """
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, (OSError, ValueError)) and str(error):
        return str(error)
    return f"{'a bug in imgops, please report it: ' * is_ours}{type(error).__name__}: {error}"
