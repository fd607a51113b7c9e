"""Removing properties from an XMP packet, whichever prefixes and notation it uses."""

from collections.abc import Callable
from typing import Any
from xml.parsers.expat import ExpatError

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_SYNTAX = (_RDF, "http://www.w3.org/2000/xmlns/", "http://www.w3.org/XML/1998/namespace")
_ORIENTATION = ("http://ns.adobe.com/tiff/1.0/", "Orientation")
_RIGHTS = "http://ns.adobe.com/xap/1.0/rights/"
_CREDITS = {
    ("http://purl.org/dc/elements/1.1/", "rights"),
    ("http://purl.org/dc/elements/1.1/", "creator"),
    ("http://ns.adobe.com/photoshop/1.0/", "Credit"),
}


def without_orientation(packet: bytes) -> bytes:
    if b"Orientation" not in packet:
        return packet
    return _filter(packet, lambda namespace, name: (namespace, name) != _ORIENTATION)


def credits_only(packet: bytes) -> bytes:
    return _filter(packet, lambda space, name: space == _RIGHTS or (space, name) in _CREDITS)


def _filter(packet: bytes, keep: Callable[[str, str], bool]) -> bytes:
    """Return the packet with the properties that pass; nothing if none does, or it is not XML."""
    from xml.dom import minidom

    try:
        tree: Any = minidom.parseString(packet.strip(b"\0 \t\r\n"))
    except ExpatError:
        return b""
    kept = 0
    for root in tree.getElementsByTagNameNS(_RDF, "RDF")[:1]:
        for description in _elements(root):
            for node in [*description.attributes.values(), *_elements(description)]:
                if node.namespaceURI in _SYNTAX:
                    continue
                if keep(node.namespaceURI, node.localName):
                    kept += 1
                elif node.nodeType == node.ATTRIBUTE_NODE:
                    description.removeAttributeNode(node)
                else:
                    description.removeChild(node)
    return "".join(node.toxml() for node in tree.childNodes).encode() if kept else b""


def _elements(parent: Any) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]
