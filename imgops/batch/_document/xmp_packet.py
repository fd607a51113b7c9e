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
_XMLNS = "http://www.w3.org/2000/xmlns/"
_SYNTAX = (_RDF, _XMLNS, "http://www.w3.org/XML/1998/namespace")
_EMPTY_PACKET = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{_RDF}"><rdf:Description rdf:about=""/></rdf:RDF></x:xmpmeta>'
    '<?xpacket end="w"?>'
).encode()
_RIGHTS = ("http://ns.adobe.com/xap/1.0/rights/", "http://creativecommons.org/ns#")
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


def as_utf8(packet: bytes) -> bytes:
    """XMP also allows UTF-16 and UTF-32, which few readers do."""
    for encoding in ("utf-32-be", "utf-32-le", "utf-16-be", "utf-16-le"):
        if packet.startswith(("<".encode(encoding), "\ufeff".encode(encoding))):
            return packet.decode(encoding, "replace").removeprefix("\ufeff").encode()
    return packet


def credits_only(packet: bytes) -> bytes | None:
    """Return a new packet, so that nothing else can come along; or None if this is not XML."""
    if (tree := _parse(packet)) is None:
        return None
    fresh = _parse(_EMPTY_PACKET)
    (description,) = fresh.getElementsByTagNameNS(_RDF, "Description")
    for _, node in _properties(tree):
        if node.namespaceURI in _RIGHTS or (node.namespaceURI, node.localName) in _CREDITS:
            description.appendChild(_copy(node, fresh))
    return _serialise(fresh)


def _copy(node: Any, tree: Any) -> Any:
    """Return a property as an element that declares its own prefixes, and has no comments."""
    element = tree.createElementNS(node.namespaceURI, node.nodeName)
    if _is_attribute(node):
        attributes, children = [], [tree.createTextNode(node.value)]
    else:
        attributes = [each for each in node.attributes.values() if each.namespaceURI != _XMLNS]
        children = [
            _copy(child, tree) if child.localName else tree.createTextNode(child.data)
            for child in node.childNodes
            if child.nodeType in (node.ELEMENT_NODE, node.TEXT_NODE, node.CDATA_SECTION_NODE)
        ]
    for named in (node, *attributes):
        if named.namespaceURI and named.prefix != "xml":
            element.setAttribute(
                f"xmlns:{named.prefix}" if named.prefix else "xmlns", named.namespaceURI
            )
    for attribute in attributes:
        element.setAttribute(attribute.name, attribute.value)
    for child in children:
        element.appendChild(child)
    return element


def _is_attribute(node: Any) -> bool:
    return bool(node.nodeType == node.ATTRIBUTE_NODE)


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
    text = node if _is_attribute(node) else node.firstChild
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
    for root in tree.getElementsByTagNameNS(_RDF, "RDF"):
        for description in _elements(root):
            for node in _children(description):
                if node.namespaceURI not in _SYNTAX:
                    yield description, node


def _children(element: Any) -> list[Any]:
    return [*element.attributes.values(), *_elements(element)]


def _elements(parent: Any) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]


def _remove(owner: Any, node: Any) -> None:
    if _is_attribute(node):
        owner.removeAttributeNode(node)
    else:
        owner.removeChild(node)
