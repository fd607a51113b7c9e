"""Text for the formats whose comments have no keys."""

from imgops.batch._document.metadata import Metadata, Text

_LONG = 4096  # a text that may have to be cut in pieces must not take others with it


def of(metadata: Metadata) -> list[bytes]:
    """Keep each comment as it was, and gather the short texts that have keys in one more."""
    plain = [text.value for text in metadata.text if text == Text(text.value)]
    keyed = [text.key + b": " + text.value for text in metadata.text if text != Text(text.value)]
    short = [text for text in keyed if len(text) < _LONG]
    return (
        plain + [text for text in keyed if len(text) >= _LONG] + [b"\n".join(short)] * bool(short)
    )
