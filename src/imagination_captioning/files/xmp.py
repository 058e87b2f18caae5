"""XMP sidecars, where photo managers and publishing tools look for alt text and for a caption."""

from pathlib import Path

from pikepdf.models.metadata import AltList, XmpDocument

from ..storage.atomic import atomic_path

_IPTC = "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"
# The property for each of the pipeline's keys. Each is a list of languages, of which we set the default.
_PROPERTIES = {"literal": "Iptc4xmpCore:AltTextAccessibility", "generated_text": "dc:description"}

XmpDocument.register_xml_namespace(_IPTC, "Iptc4xmpCore")


def texts_in(data: bytes, path: Path) -> dict[str, str | None]:
    """Return a sidecar's alt text and description, under the pipeline's keys."""
    document = _parsed(data, path)
    return {key: document.get(name) or None for key, name in _PROPERTIES.items()}


def write_xmp(path: Path, texts: dict[str, str | None], overwrite: bool) -> None:
    """Add `texts` to a sidecar, and keep all else. A text that it has is replaced only on `overwrite`."""
    document = _parsed(path.read_bytes() if path.exists() else b"", path)
    for key, name in _PROPERTIES.items():
        if (text := texts[key]) and (overwrite or not document.get(name)):
            # pikepdf makes the list of languages itself for the properties that it knows.
            document[name] = text if name.startswith("dc:") else AltList([text])
    with atomic_path(path) as scratch:
        scratch.write_bytes(document.to_bytes())


def _parsed(data: bytes, path: Path) -> XmpDocument:
    try:
        return XmpDocument(data, overwrite_invalid_xml=False)
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{path}: damaged, or not XMP, so it is left as it is ({error}).") from None
