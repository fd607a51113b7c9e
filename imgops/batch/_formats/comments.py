"""Text for the formats whose comments have no keys."""

from imgops.batch._document.metadata import Metadata, Text


def of(metadata: Metadata) -> list[bytes]:
    return [
        text.value if text == Text(text.value) else text.key + b": " + text.value
        for text in metadata.text
    ]
