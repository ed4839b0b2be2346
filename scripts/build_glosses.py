"""Build the Chinese glosses and character variants from CC-CEDICT and jieba's dict.txt.

Each line of glosses.tsv.gz has three tab-separated columns: simplified word, class (noun, verb, adjective,
r for adverb, proper name or x for other) and English glosses, best first, separated by ";". variants.txt has a
line of traditional characters and a line with the simplified character for each.
"""

import argparse
import gzip
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OUT = Path(__file__).resolve().parents[1] / "src/everask/language/zh"
MOST_GLOSSES, LONGEST_WORD, LONGEST_PLACE = 5, 4, 7
CLASSES = {
    tag: kind
    for kind, tags in {
        "n": "n ng vn an",
        "v": "v vd vg vi vq",
        "a": "a ad ag b z",
        "r": "d df dg",
        "p": "nr nrfg nrt ns nt nz",
    }.items()
    for tag in tags.split()
}
MISTAGGED = {"首都": "n", "果实": "n", "原意": "n"}  # jieba has these as adverbs
# Characters that simplified text still uses, and older forms that CC-CEDICT's entries do not settle.
KEPT = "著乾覆么"
UNLISTED_VARIANTS = {"裏": "里", "爲": "为", "麽": "么", "於": "于", "後": "后", "妳": "你", "牠": "它"}

ENTRY = re.compile(r"(\S+) (\S+) \[(.*?)\] /(.*)/")
HAN = re.compile(r"[\u3007\u3400-\u4dbf\u4e00-\u9fff]+")
BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
DATED = re.compile(r"\((?:archaic|old|obsolete|classical|arch\.)[^()]*\)", re.IGNORECASE)
POINTER = re.compile(
    r"(?:surname [A-Z]|CL:|see .*[^ -~]|see also|used in|same as|also (?:written|called|known)"
    r"|abbr\. (?:for|of|to)|short for|classifier|lit\.|Kangxi radical)|.*\b(?:variant of|pr\.)"
)
ABBREVIATION = re.compile(r"abbr\. (?:for|of) [^ -~]\S*,? (?=[A-Za-z])")
FILLER = re.compile(r"^(?:fig\. )?(?:to be |to )?(?:an? |the )?|\b(?:sb|sth|one)'s|\b(?:sb|sth|the)\b|\betc$")
GLOSS = re.compile(r"[a-z]+(?: [a-z]+){0,2}")
PLACE = re.compile(
    r"\b(?:capital|city|country|county|district|islands?|kingdom|lake|mountains?|ocean|prefecture|province"
    r"|region|republic|river|sea|state|town)\b",
    re.IGNORECASE,
)
# What follows the name in a place's sense: "Hangzhou subprovincial city and capital of ...".
LOCATED = re.compile(
    r" (?:(?:sub-?provincial|prefecture|county|district|city|town|township|province|autonomous)\b.*"
    r"|[Mm]unicipality\b.*|(?:Province|County|District|Prefecture)\b.*|(?:or|in) [A-Z].*)"
)


@dataclass
class Entry:
    traditional: str
    simplified: str
    pinyin: str
    senses: list[str]

    @property
    def proper(self) -> bool:
        return self.pinyin[0].isupper()

    def syllables(self) -> Iterator[tuple[str, str]]:
        """Each traditional character with its reading."""
        return zip(self.traditional, self.pinyin.lower().split(), strict=False)


def read_cedict(path: Path) -> list[Entry]:
    data = path.read_bytes()
    lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
    matches = (ENTRY.fullmatch(line) for line in lines if not line.startswith("#"))
    return [Entry(m[1], m[2], m[3], m[4].split("/")) for m in matches if m and HAN.fullmatch(m[2])]


def expand_short_names(entries: list[Entry]) -> None:
    """Give a name that only points to its full form (杭州: "see 杭州市") the senses of that form."""
    senses = {entry.simplified: entry.senses for entry in entries if entry.proper}
    for entry in entries:
        pointer = re.match(rf"see (?:\S+\|)?({HAN.pattern})\[", entry.senses[0])
        if entry.proper and pointer and pointer[1].startswith(entry.simplified):
            entry.senses = senses.get(pointer[1], []) + entry.senses


def plain(text: str) -> str | None:
    """The text as a gloss, if it is short and English."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    text = re.sub(
        r"\b(?:sb|sth) or (?:sb|sth)\b|(?<=\w) an?(?= )", " ", FILLER.sub(" ", text).replace("-", " ")
    )
    text = " ".join(re.sub(r"'s\b|['!?]", "", text).split())
    return text if GLOSS.fullmatch(text) else None


def glosses_of(entry: Entry) -> list[str]:
    """The first wording of every sense, then the second wordings, and so on."""
    found: list[tuple[int, str]] = []
    for sense in entry.senses:
        if DATED.search(sense):
            continue
        while BRACKETS.search(sense):
            sense = BRACKETS.sub("", sense)
        sense = ABBREVIATION.sub("", sense.strip())
        if POINTER.match(sense):
            continue
        for rank, part in enumerate(sense.split(";")):
            part = part.strip()
            if entry.proper:
                part = part.partition(",")[0]
                gloss = plain(LOCATED.sub("", part) if part[:1].isupper() else part)
                if found and not part[:1].isupper():
                    continue
            else:
                gloss = plain(part.partition(", abbr.")[0])
            if gloss:
                found.append((rank, gloss))
    return [gloss for _, gloss in sorted(found, key=lambda pair: pair[0])]


def class_of(tag: str, entries: list[Entry]) -> str:
    kind = MISTAGGED.get(entries[0].simplified) or CLASSES.get(tag, "x")
    if entries[0].proper:
        return "p" if kind == "x" else kind
    if kind == "p" and not any(entry.proper and len(entry.simplified) > 1 for entry in entries):
        # jieba tags many common words as names; CC-CEDICT's capitals are the better guide.
        return "v" if entries[0].senses[0].startswith("to ") else "n"
    return kind


def gloss_lines(entries: list[Entry], tags: dict[str, str], frequencies: dict[str, int]) -> Iterator[str]:
    readings: Counter[tuple[str, str]] = Counter()
    words = defaultdict(list)
    for entry in entries:
        if len(entry.simplified) > 1:
            for syllable in entry.syllables():
                readings[syllable] += int(frequencies.get(entry.simplified, 1) ** 0.25)
        if glosses_of(entry):
            words[entry.simplified].append(entry)
    for word, own in sorted(words.items()):
        tag = tags.get(word, "")
        place = any(e.proper and (tag == "ns" or PLACE.search(" ".join(e.senses))) for e in own)
        if len(word) > (LONGEST_PLACE if place else LONGEST_WORD):
            continue
        own.sort(key=lambda e: (e.proper, -len(e.senses) if word[1:] else -readings[next(e.syllables())]))
        # The leading glosses of other common readings come before the first reading's minor ones.
        lead, *rest = (glosses_of(entry) for entry in own)
        ordered = lead[:3] + [g for e in own[1:] if not e.proper for g in glosses_of(e)[:2]] + lead[3:]
        glosses = list(dict.fromkeys(ordered + [g for other in rest for g in other]))[:MOST_GLOSSES]
        yield f"{word}\t{class_of(tag, own)}\t{';'.join(glosses)}\n"


def variants(entries: list[Entry]) -> dict[str, str]:
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    simplified: Counter[str] = Counter()
    for entry in entries:
        simplified.update(entry.simplified)
        for old, new in zip(entry.traditional, entry.simplified, strict=True):
            forms[old][new] += 1
    mapping = {}
    for old, counts in forms.items():
        new, count = counts.most_common(1)[0]
        everyday = bool(old.encode("gb2312", "ignore"))
        if new != old and old not in KEPT and not (simplified[old] and everyday) and count > simplified[old]:
            mapping[old] = new
    mapping |= UNLISTED_VARIANTS
    ends = {old: mapping.get(new, new) for old, new in sorted(mapping.items())}
    return {old: new for old, new in ends.items() if new not in mapping}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cedict", type=Path, help="the CC-CEDICT text file, plain or .gz")
    parser.add_argument("jieba", type=Path, help="jieba's dict.txt")
    args = parser.parse_args()
    for path in (args.cedict, args.jieba):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    entries = read_cedict(args.cedict)
    if not entries:
        parser.error(f"{args.cedict} has no CC-CEDICT entries")
    expand_short_names(entries)
    rows = [line.split() for line in args.jieba.read_text("utf-8").splitlines()]
    tags = {word: tag for word, _, tag in rows}
    frequencies = {word: int(count) for word, count, _ in rows}
    text = "".join(gloss_lines(entries, tags, frequencies))
    with (OUT / "glosses.tsv.gz").open("wb") as raw, gzip.GzipFile("", "wb", 9, raw, mtime=0) as packed:
        packed.write(text.encode())
    mapping = variants(entries)
    (OUT / "variants.txt").write_text(f"{''.join(mapping)}\n{''.join(mapping.values())}\n", "utf-8")


if __name__ == "__main__":
    main()
