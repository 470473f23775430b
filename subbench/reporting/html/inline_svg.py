"""Turns matplotlib's SVG files into elements that can share one HTML page."""

from xml.etree import ElementTree

_SVG = "{http://www.w3.org/2000/svg}"
_LINK = "{http://www.w3.org/1999/xlink}href"


class SvgInliner:
    """Inlines the SVG files of one page. All ids on a page share one namespace, so each file's ids get a prefix."""

    def __init__(self) -> None:
        self._count = 0

    def inline(self, svg_file: bytes) -> str:
        """Return the file as an element for HTML, with its text escaped. The page's style sheet decides its size."""
        self._count += 1
        root = ElementTree.fromstring(svg_file)
        del root.attrib["width"], root.attrib["height"]
        _remove_style_sheets(root)
        for element in root.iter():
            element.tag = element.tag.removeprefix(_SVG)
            _prefix_ids(element, f"svg{self._count}-")
        ElementTree.indent(root, space="")
        return ElementTree.tostring(root, encoding="unicode")


def _remove_style_sheets(root: ElementTree.Element) -> None:
    """Remove the file's style sheets, whose rules would apply to the whole page."""
    for definitions in root.iter(f"{_SVG}defs"):
        for style_sheet in definitions.findall(f"{_SVG}style"):
            definitions.remove(style_sheet)


def _prefix_ids(element: ElementTree.Element, prefix: str) -> None:
    """Prefix the element's own id, and those of the marker and the clipping path that it refers to."""
    attributes = element.attrib
    if "id" in attributes:
        attributes["id"] = prefix + attributes["id"]
    if _LINK in attributes:
        attributes["href"] = attributes.pop(_LINK).replace("#", f"#{prefix}")
    if "clip-path" in attributes:
        attributes["clip-path"] = attributes["clip-path"].replace("#", f"#{prefix}")
