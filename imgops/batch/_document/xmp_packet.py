"""Editing the properties of an XMP packet, whichever prefixes and notation it uses."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias
from xml.parsers.expat import ExpatError

Name: TypeAlias = tuple[str, str]  # a namespace and a local name
Edit: TypeAlias = Callable[[str], object]  # from a property's text to its new value

EXIF = "http://ns.adobe.com/exif/1.0/"
TIFF = "http://ns.adobe.com/tiff/1.0/"

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_SYNTAX = (_RDF, "http://www.w3.org/2000/xmlns/", "http://www.w3.org/XML/1998/namespace")
_RIGHTS = "http://ns.adobe.com/xap/1.0/rights/"
_CREDITS = {
    ("http://purl.org/dc/elements/1.1/", "rights"),
    ("http://purl.org/dc/elements/1.1/", "creator"),
    ("http://ns.adobe.com/photoshop/1.0/", "Credit"),
    (TIFF, "Artist"),
    (TIFF, "Copyright"),
}


def orientation(packet: bytes) -> int | None:
    match = re.search(rb"""tiff:Orientation(?:=["']|>)\s*([1-8])""", packet)
    return int(match[1]) if match else None


def credits_only(packet: bytes) -> bytes:
    if (tree := _parse(packet)) is None:
        return b""
    for owner, node in list(_properties(tree)):
        if node.namespaceURI != _RIGHTS and (node.namespaceURI, node.localName) not in _CREDITS:
            _remove(owner, node)
    return _serialise(tree)


def edited(packet: bytes, edits: Mapping[Name, Edit | None]) -> bytes | None:
    """Change properties at any depth, or remove them with None. A name of "" means any.

    Returns None for a packet that may need an edit, but is not XML.
    """
    edits = {
        (space, name): edit
        for (space, name), edit in edits.items()
        if name.encode() in packet and (name or space.encode() in packet)
    }
    if not edits:
        return packet
    if (tree := _parse(packet)) is None:
        return None
    before = _serialise(tree)
    for owner in tree.getElementsByTagName("*"):
        for node in _children(owner):
            for key in edits.keys() & {
                (node.namespaceURI, node.localName),
                (node.namespaceURI, ""),
            }:
                _apply(edits[key], owner, node)
    after = _serialise(tree)
    return packet if after == before else after


def _apply(edit: Edit | None, owner: Any, node: Any) -> None:
    text = node if node.nodeType == node.ATTRIBUTE_NODE else node.firstChild
    try:
        if edit and text and text.nodeValue:
            text.nodeValue = str(edit(text.nodeValue))
            return
    except (ArithmeticError, ValueError):
        pass  # a value that cannot be brought up to date must go
    _remove(owner, node)


def _parse(packet: bytes) -> Any:
    from xml.dom import minidom

    try:
        return minidom.parseString(packet.strip(b"\0 \t\r\n"))
    except (ExpatError, LookupError, ValueError):  # the last two for an unknown encoding
        return None


def _serialise(tree: Any) -> bytes:
    has_content = any(_properties(tree))
    return "".join(node.toxml() for node in tree.childNodes).encode() if has_content else b""


def _properties(tree: Any) -> Iterator[tuple[Any, Any]]:
    for root in tree.getElementsByTagNameNS(_RDF, "RDF")[:1]:
        for description in _elements(root):
            for node in _children(description):
                if node.namespaceURI not in _SYNTAX:
                    yield description, node


def _children(element: Any) -> list[Any]:
    return [*element.attributes.values(), *_elements(element)]


def _elements(parent: Any) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]


def _remove(owner: Any, node: Any) -> None:
    if node.nodeType == node.ATTRIBUTE_NODE:
        owner.removeAttributeNode(node)
    else:
        owner.removeChild(node)
