"""The sections of a document, by the ending of its name."""

from __future__ import annotations

import importlib
import logging
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, AnyStr
from urllib.parse import unquote

from buffer.errors import Refused
from scanners import archives
from scanners.documents import html, markdown
from scanners.documents.section import Section, bounded, masked

LARGEST_TEXT = 16 << 20
LARGEST_FILE = 256 << 20
_PAGE_MARK = re.compile(r"\n\f(\d+)\f\n")


def _text_in(file: IO[bytes]) -> str:
    try:
        text = _within_limit(file.read(LARGEST_TEXT + 1)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refused(f"not UTF-8 at byte {error.start + 1}; save the file as UTF-8") from error
    if "\0" in text:
        raise Refused("it holds NUL bytes: the file is binary or UTF-16; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _within_limit(text: AnyStr) -> AnyStr:
    if len(text) > LARGEST_TEXT:
        raise Refused(f"its text is over the limit of {LARGEST_TEXT >> 20} MiB")
    return text


def _plain(file: IO[bytes]) -> Iterator[Section]:
    return bounded(masked(_text_in(file)))


def _markdown(file: IO[bytes]) -> Iterator[Section]:
    return markdown.sections(_text_in(file))


def _pdf(file: IO[bytes]) -> Iterator[Section]:
    pypdf = _extra("pypdf")
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each fault that it mends
    with _expecting("PDF"):
        document = pypdf.PdfReader(file)
        if document.is_encrypted and not document.decrypt(""):
            raise Refused("it needs a password; save a copy without one")
        pages = [page.extract_text().replace("\f", "\n") for page in document.pages]
    if not any(map(str.strip, pages)):
        raise Refused("it holds no text; a scan needs OCR first")
    whole = "".join(f"\n\f{number}\f\n{text}" for number, text in enumerate(pages, 1))
    _, *parts = _PAGE_MARK.split(masked(_within_limit(whole)))
    for number, text in zip(parts[::2], parts[1::2], strict=True):
        yield from bounded(text, page=int(number))


def _docx(file: IO[bytes]) -> Iterator[Section]:
    mammoth = _extra("mammoth")
    archives.opened(file, LARGEST_FILE)
    no_image = mammoth.images.img_element(lambda _: {})
    with _expecting("DOCX"):
        converted = mammoth.convert_to_html(file, convert_image=no_image).value
    return markdown.sections(html.as_markdown(_within_limit(converted)))


def _epub(file: IO[bytes]) -> Iterator[Section]:
    with _expecting("EPUB"):
        return markdown.sections("\n\n".join(map(html.as_markdown, _chapters(file))))


def _chapters(file: IO[bytes]) -> Iterator[str]:
    from xml.etree.ElementTree import fromstring

    book = archives.opened(file, LARGEST_FILE)
    container = fromstring(book.read("META-INF/container.xml"))
    package = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    listing = fromstring(book.read(package))
    links = {item.get("id"): item.attrib["href"] for item in listing.findall(".//{*}item")}
    spine = [unquote(links[item.get("idref")]) for item in listing.findall(".//{*}itemref")]
    names = [posixpath.normpath(posixpath.join(posixpath.dirname(package), n)) for n in spine]
    if "META-INF/rights.xml" in book.namelist():
        raise Refused("it is protected by DRM")
    if sum(book.getinfo(name).file_size for name in names) > LARGEST_TEXT:
        raise Refused(f"its text is over the limit of {LARGEST_TEXT >> 20} MiB")
    return (book.read(name).decode("utf-8-sig") for name in names)


@contextmanager
def _expecting(kind: str) -> Iterator[None]:
    """The libraries raise whatever they run into."""
    try:
        yield
    except Refused:
        raise
    except Exception as error:
        raise Refused(f"it is not a readable {kind} ({error})") from error


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Refused(
            "reading it needs the documents extra: install `engram-bus[documents]`"
        ) from error


READERS: dict[str, Callable[[IO[bytes]], Iterator[Section]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text", ".rst", ".org", ".adoc"), _plain),
    ".pdf": _pdf,
    ".docx": _docx,
    ".epub": _epub,
}
