"""Facts from a MediaWiki XML dump, one page at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree.ElementTree import ParseError

import mwparserfromhell
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from everask.errors import EveraskError
from everask.topics.concepts.store import MOST_LINKS, Fact, Relation
from everask.topics.concepts.titles import concept_of, titled

LARGEST_PAGE = 16 * 2**20
_DEEPEST = 12
_ARTICLES, _CATEGORIES = "0", "14"
_CATEGORY_PREFIXES = {"category", "分类", "分類", "cat"}
_OTHER_PREFIXES = {
    "file",
    "image",
    "文件",
    "图像",
    "圖像",
    "檔案",
    "档案",
    "wp",
    "wikt",
    "wiktionary",
    "commons",
}
_LANGUAGE_PREFIX = re.compile(r"[a-z]{1,3}(-[a-z]+)*|simple")
_REDIRECT = re.compile(r"\s*#(?:redirect|重定向)\W{0,3}\[\[([^\]|]{1,300})", re.IGNORECASE)
_DISAMBIGUATES = re.compile(
    r"\{\{\s*(?:[\w ]{0,30} )?(?:disambig(?:uation)?|dab|disamb|hndis|geodis|消歧[义義])\s*[|}]|__DISAMBIG__",
    re.IGNORECASE,
)
_DISAMBIGUATION_TITLE = re.compile(r"\s*\((?:disambiguation|消歧[义義])\)$")
_LIST_ITEM = re.compile(r"^[*#][^\n\[]*\[\[([^\]|\n]{1,300})", re.MULTILINE)
_VARIANTS = re.compile(r"-\{(?:\w\|)?(?:zh[\w-]*:)?([^;{}]*)[^{}]*\}-")


class Page(NamedTuple):
    title: str
    namespace: str
    text: str


class _Pages:
    """The parser's target. It builds no tree, and keeps a page's last revision only."""

    def __init__(self, path: Path) -> None:
        self.finished: list[Page] = []
        self.prefixes = set(_OTHER_PREFIXES)
        """Those of links that lead to no article."""
        self._path, self._depth = path, 0
        self._fields: dict[str, str] = {}
        self._text: list[str] = []
        self.unclosed = 0
        """Bytes read since an element last ended."""

    def start(self, tag: str, _: object) -> None:
        self._depth += 1
        self._text.clear()
        if self._depth > _DEEPEST or (self._depth == 1 and not tag.endswith("mediawiki")):
            raise EveraskError(f"{self._path} is not a MediaWiki dump. Give a pages-articles XML file.")

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        name, text = tag.rpartition("}")[2], "".join(self._text)
        self._depth, self._text, self.unclosed = self._depth - 1, [], 0
        if name == "namespace":
            self.prefixes.add(text.lower())
        elif name in ("title", "ns", "text"):
            self._fields[name] = text
        elif name == "page":
            fields, self._fields = self._fields, {}
            namespace = fields.get("ns", _ARTICLES).strip()
            self.finished.append(Page(fields.get("title", "").strip(), namespace, fields.get("text", "")))


def dump_facts(stream: IO[bytes], path: Path) -> Iterator[Fact]:
    pages = _Pages(path)
    parser = DefusedXMLParser(target=pages, forbid_dtd=True)
    try:
        while chunk := stream.read(2**18):
            pages.unclosed += len(chunk)
            if pages.unclosed > LARGEST_PAGE:
                raise EveraskError(f"{path} has a page of over {LARGEST_PAGE // 2**20} MB. Remove that page.")
            parser.feed(chunk)
            for page in pages.finished:
                yield from _page_facts(page, pages.prefixes)
            pages.finished.clear()
        parser.close()
    except DefusedXmlException as error:
        raise EveraskError(f"{path} has a DOCTYPE, which a MediaWiki dump does not. Remove it.") from error
    except (ParseError, ValueError, LookupError) as error:
        raise EveraskError(f"{path} is not well-formed XML ({error}). Download it again.") from error


def _page_facts(page: Page, prefixes: set[str]) -> Iterator[Fact]:
    if page.namespace not in (_ARTICLES, _CATEGORIES):
        return
    is_article, text = page.namespace == _ARTICLES, _VARIANTS.sub(r"\1", page.text)
    title = page.title if is_article else page.title.partition(":")[2]
    bare = _DISAMBIGUATION_TITLE.sub("", title)
    if redirect := _REDIRECT.match(text):
        if is_article and bare == title and (target := _article(redirect[1], prefixes)):
            yield from titled(target)
            # A redirect to a section names only a part of the article's subject.
            yield Fact(concept_of(target), Relation.ANCHOR if "#" in redirect[1] else Relation.SYNONYM, title)
    elif is_article and (bare != title or _DISAMBIGUATES.search(text)):
        targets = (_article(link, prefixes) for link in _LIST_ITEM.findall(text))
        yield from (Fact(concept_of(target), Relation.SENSE, bare) for target in targets if target)
    else:
        yield from titled(title)
        facts = _link_facts(concept_of(title), text, prefixes)
        yield from (fact for fact in facts if is_article or fact.relation == Relation.HYPERNYM)


def _link_facts(concept: str, text: str, prefixes: set[str]) -> Iterator[Fact]:
    """Only the first links are associations: those of the lead say what the subject is."""
    associated = 0
    for link in mwparserfromhell.parse(text, skip_style_tags=True).ifilter_wikilinks():
        prefix, _, category = str(link.title).partition(":")
        if prefix.strip().lower() in _CATEGORY_PREFIXES and category.strip():
            yield Fact(concept, Relation.HYPERNYM, concept_of(category))
        elif target := _article(str(link.title), prefixes):
            yield Fact(concept_of(target), Relation.ANCHOR, link.text.strip_code() if link.text else target)
            associated += 1
            if associated <= MOST_LINKS:
                yield Fact(concept, Relation.ASSOCIATION, concept_of(target))


def _article(link: str, prefixes: set[str]) -> str:
    """The title that a link leads to, or nothing if it leaves the articles."""
    prefix, colon, _ = link.strip().partition(":")
    is_known = prefix.lower() in prefixes or prefix.lower() in _CATEGORY_PREFIXES
    if "{" in link or (colon and (not prefix or is_known or _LANGUAGE_PREFIX.fullmatch(prefix))):
        return ""
    return link.partition("#")[0].replace("_", " ").strip()
