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
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_DEEPEST = 100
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
    if b"\0" not in packet[:4]:
        return packet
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


def without(packet: bytes, is_unwanted: Callable[[str, str], bool]) -> bytes | None:
    """Remove properties at any depth, by namespace and name. Returns None if this is not XML."""
    if (tree := _parse(packet)) is None:
        return None
    owners = [tree, *tree.getElementsByTagName("*")]
    unwanted = [
        (owner, node)
        for owner in owners[1:]
        for node in _children(owner)
        if node.namespaceURI not in _SYNTAX and is_unwanted(node.namespaceURI or "", node.localName)
    ]
    for owner in owners:  # a comment may be a property that was switched off
        comments = (node for node in owner.childNodes if node.nodeType == node.COMMENT_NODE)
        unwanted += [(owner, node) for node in comments if "<" in node.data or "=" in node.data]
    for owner, node in unwanted:
        _remove(owner, node)
    return _serialise(tree) if unwanted else packet


def abridged(packet: bytes, room: int, name: Name, value: str) -> bytes | None:
    """Return a packet of one new property, and of as many of the shortest as fit in `room`."""
    if (tree := _parse(packet)) is None or not any(_properties(tree)):
        return None
    fresh = _parse(_EMPTY_PACKET)
    (description,) = fresh.getElementsByTagNameNS(_RDF, "Description")
    description.setAttribute("xmlns:xmpNote", name[0])
    description.setAttribute(f"xmpNote:{name[1]}", value)
    room -= len(_xml(fresh).encode()) + len("</rdf:Description>")
    copies = [_copy(node, fresh) for _, node in _properties(tree)]
    for length, index in sorted((len(_xml(c).encode()), at) for at, c in enumerate(copies)):
        if (room := room - length) >= 0:
            description.appendChild(copies[index])
    return _serialise(fresh)


def merged(packet: bytes, more: bytes, pointer: Name) -> bytes | None:
    """Return a packet with the properties of both, but for `pointer`; or None if one is not XMP."""
    tree, other = _parse(packet), _parse(more)
    if tree is None or other is None or not (added := [n for _, n in _properties(other)]):
        return None
    repeated = {pointer, *((node.namespaceURI, node.localName) for node in added)}
    own = [*_properties(tree)]
    if all((node.namespaceURI, node.localName) in repeated for _, node in own):
        return more
    for owner, node in own:
        if (node.namespaceURI, node.localName) in repeated:
            _remove(owner, node)
    for node in added:
        own[0][0].appendChild(_copy(node, tree))
    return _serialise(tree)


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
        tree = minidom.parseString(packet.strip(b"\0 \t\r\n"))
    except (ExpatError, LookupError, ValueError):  # the last two for an unknown encoding
        return None
    level = [tree]
    for _ in range(_DEEPEST):  # walking a deeper tree would exhaust the stack
        if not (level := [child for node in level for child in _elements(node)]):
            return tree
    return None


def _serialise(tree: Any) -> bytes:
    has_content = any(_properties(tree))
    return _xml(tree).encode() if has_content else b""


def _xml(node: Any) -> str:
    """Before Python 3.13, minidom leaves line breaks in attributes, which then read as spaces."""
    if node.nodeType == node.DOCUMENT_NODE:
        return "".join(map(_xml, node.childNodes))
    if node.nodeType == node.TEXT_NODE:
        return _escaped(node.data, "&<>\r")
    if node.nodeType != node.ELEMENT_NODE:
        return str(node.toxml())
    pairs = ((name, _escaped(text, '&<"\t\n\r')) for name, text in node.attributes.items())
    head = node.tagName + "".join(f' {name}="{text}"' for name, text in pairs)
    inner = "".join(map(_xml, node.childNodes))
    return f"<{head}>{inner}</{node.tagName}>" if inner else f"<{head}/>"


def _escaped(text: str, characters: str) -> str:
    for each in characters:
        text = text.replace(each, _ENTITIES.get(each) or f"&#x{ord(each):X};")
    return text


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
