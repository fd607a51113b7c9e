"""Text for the formats whose comments have no keys."""

from imgops.batch._document.metadata import Metadata, Text


def of(metadata: Metadata) -> list[bytes]:
    """Keep each comment as it was, and gather the texts that have keys in one more."""
    plain = [text.value for text in metadata.text if text == Text(text.value)]
    keyed = [text.key + b": " + text.value for text in metadata.text if text != Text(text.value)]
    return plain + [b"\n".join(keyed)] * bool(keyed)
