"""Reading a MediaWiki dump as plain text with links.

Regular expressions do it, since a full wikitext parser takes many times as long, and a stray piece of
markup does no harm to counts.
"""

import bz2
import gzip
import html
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from sktopic.linking.titles import normalize_title

_BLOCK_BYTES = 4_000_000
_MAX_PAGE_BYTES = 100_000_000
_OPENERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}

_INVISIBLE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(ref|math|nowiki|pre|source|syntaxhighlight|timeline)\b[^<>]*(?<!/)>"
    r"(?:(?!<\1\b).)*?</\1\s*>",
    re.DOTALL,
)
_LINK = re.compile(r"\[\[([^\[\]|\n{}<>]+)(?:\|([^\[\]\n{}]*))?\]\]([a-zà-ÿа-я]*)")
_MARKED_LINK = re.compile("\x01([^\x01-\x03]*)\x02([^\x01-\x03]*)\x03")
_BRACKETS = re.compile(r"(\{\{|\}\}|\[\[|\]\])")
_MARKUP = re.compile(
    r"""''+ | </?[a-zA-Z][^<>\n\x01-\x03]*> | \[?https?://[^\s\]\x01-\x03]*(?:[^\[\]\n\x01-\x03]*\])?
      | ==+[^\n\x01-\x03]* | __[A-Z]+__""",
    re.VERBOSE,
)
_TABLE_ATTRIBUTE = re.compile(r"""\b[a-zA-Z]{1,20} ?= ?(?:"[^"\n\x01-\x03]*"|[#\w%]+)""")
_OTHER_WIKI = re.compile(r"[a-z][a-z-]{0,11}|(?i:image|file|category|wik[it]\w*|commons|meta|w|m)|")
_DISAMBIGUATION = re.compile(
    r"""\{\{\s*(?: (?:[\w ]{0,20}?)disambig(?:uation|ua)? | dab | hndis | geodis | begriffsklärung | homonymie
      | desambiguaci[oó]n | desambiguação | dp | ujednoznacznienie | неоднозначность | aimai | 曖昧さ回避
      | 消歧[义義] | توضيح )\s*[|}] | __DISAMBIG__""",
    re.IGNORECASE | re.VERBOSE,
)


class Site(NamedTuple):
    language: str
    name: str
    namespaces: frozenset[str]


class Page(NamedTuple):
    title: str
    text: str
    links: list[tuple[int, int, str]]  # Start, end and title.
    redirect: str | None = None
    disambiguates: bool = False


def read_site(path: Path) -> Site:
    """Read what a dump says about its wiki."""
    head = next(_read(path), b"").partition(b"<page>")[0].decode("utf-8", "replace")
    if "<mediawiki" not in head:
        raise ValueError(
            f"{path} is no MediaWiki dump. Pass a file such as enwiki-latest-pages-articles.xml.bz2."
        )
    language = re.search(r"""xml:lang=["']([\w-]+)""", head)
    name = re.search(r"<sitename>(.*?)<", head)
    namespaces = frozenset(space.lower() for space in re.findall(r"<namespace [^<>]*>([^<>]+)</", head))
    return Site(language[1] if language else "und", name[1] if name else "a wiki", namespaces)


def blocks(path: Path) -> Iterator[bytes]:
    """Cut a dump into runs of whole ``<page>`` elements."""
    rest = b""
    for block in _read(path):
        pages, end, rest = (rest + block).rpartition(b"</page>")
        if end:
            yield pages[max(pages.find(b"<page>"), 0) :] + end
        if len(rest) > _MAX_PAGE_BYTES:
            raise ValueError(f"{path} has a page of over 100 MB. Use a dump without the pages' history.")
    if b"</mediawiki>" not in rest:
        raise ValueError(f"{path} ends before </mediawiki>, so it is incomplete. Download it again.")


def _read(path: Path) -> Iterator[bytes]:
    with _OPENERS.get(path.suffix, open)(path, "rb") as stream:
        try:
            while block := stream.read(_BLOCK_BYTES):
                yield block
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is damaged or incomplete ({error}). Download it again.") from error


def raw_pages(block: bytes) -> Iterator[tuple[str, str | None, str]]:
    """The title, the redirect if it is one, and the markup of each page in a block's main namespace."""
    try:
        elements = ElementTree.fromstring(b"<pages>" + block + b"</pages>")
    except ElementTree.ParseError as error:
        raise ValueError(f"The dump is not well-formed XML ({error}). Download it again.") from error
    for element in elements:
        if (title := element.findtext("title")) and element.findtext("ns", "0").strip() == "0":
            redirect = element.find("redirect")
            target = None if redirect is None else redirect.get("title", "")
            yield title, target, element.findtext("revision[last()]/text", "")


def parse(block: bytes, site: Site) -> list[Page]:
    """The articles and redirects in a block."""
    return [
        _article(title, markup, site)
        if redirect is None
        else Page(title, "", [], normalize_title(redirect.partition("#")[0]))
        for written, redirect, markup in raw_pages(block)
        if (title := normalize_title(written))
    ]


def _article(title: str, markup: str, site: Site) -> Page:
    def mark(link: re.Match[str]) -> str:
        target, anchor, trail = link.groups()
        prefix, colon, _ = target.partition(":")
        if colon and (prefix.strip().lower() in site.namespaces or _OTHER_WIKI.fullmatch(prefix)):
            return ""
        anchor = (anchor or target.replace("_", " ")) + trail
        # The text of a link to a section does not name the page.
        return anchor if "#" in target else f"\x01{target}\x02{anchor}\x03"

    text = _drop_templates(_LINK.sub(mark, _INVISIBLE.sub("", markup)))
    text = _MARKUP.sub("", text)
    if "{|" in text:
        text = _TABLE_ATTRIBUTE.sub("", text)

    pieces: list[str] = []
    links = []
    parts = [html.unescape(part) for part in _MARKED_LINK.split(text)]
    length = 0
    for before, target, anchor in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        pieces += before, anchor
        length += len(before) + len(anchor)
        if anchor and (target := normalize_title(target)):
            links.append((length - len(anchor), length, target))
    disambiguates = bool(_DISAMBIGUATION.search(markup)) or _lists_namesakes(title, markup, links)
    return Page(title, "".join(pieces) + parts[-1], links, None, disambiguates)


def _drop_templates(text: str) -> str:
    """Remove templates and images, but move the links inside them to the end."""
    kept: list[str] = []
    dropped: list[str] = []
    depth = 0
    for part in _BRACKETS.split(text):
        if part in ("{{", "[["):
            depth += 1
        elif part in ("}}", "]]"):
            depth = max(depth - 1, 0)
        elif depth and "\n\n" in part and "|" not in part:  # The brackets were never closed.
            depth = 0
            kept.append(part)
        else:
            (dropped if depth else kept).append(part)
    return "\n\n".join(["".join(kept), *(link[0] for link in _MARKED_LINK.finditer("".join(dropped)))])


def _lists_namesakes(title: str, markup: str, links: list[tuple[int, int, str]]) -> bool:
    """Recognise a disambiguation page by its form, in a language whose template we do not know."""
    if title.endswith("_(disambiguation)"):
        return True
    namesakes = sum(target.startswith((f"{title}_(", f"{title},_")) for _, _, target in links)
    return 2 <= namesakes <= markup.count("\n*") and 5 * namesakes >= len(links)
