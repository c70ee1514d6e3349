"""Free text. Its *terms* are its words, their first letters, and its pairs of neighbouring words.

A term is known only by a 64-bit hash (FNV-1a), so a model holds no text of the training rows.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .cells import is_blank_word
from .columns import Cells, Coded
from .reader import Reader

_CHUNK = 1 << 18  # characters
_NEXT_COLUMN = "\x1f"
_LONGEST_BLANK = 16  # characters
_STEM = 4  # letters
_WORD = re.compile(r"[\u3400-\u9fff]{2}|[^\W\d_\u3400-\u9fff]{3,30}")  # Chinese has no spaces
_SAMPLE = 20_000  # texts
_FEWEST_MENTIONS = 5  # rows
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_GAP, _LETTER, _SIGN, _SILENT = range(4)


@dataclass(frozen=True, eq=False)
class WordReader(Reader, tag="word_reader"):
    """The learners get only the scores that are derived from such columns."""

    declared: bool = False

    @property
    def is_feature(self) -> bool:
        return False

    @property
    def keeps_cells(self) -> bool:
        return True

    def describe(self) -> str:
        return "words"

    def read(self, cells: Cells) -> Array:
        """A number for each distinct text, by which copies of a row can be found."""
        return cells.coded().codes


def documents(columns: Sequence[Coded]) -> list[str]:
    """One text for each row, from all its columns of words."""
    listed = []
    for cells in columns:
        texts = [*map(_prepared, cells.texts), ""]
        listed.append([texts[code] for code in cells.codes.tolist()])
    return listed[0] if len(listed) == 1 else list(map(_NEXT_COLUMN.join, zip(*listed)))


def commonest_words(cells: Coded, number: int) -> list[str]:
    """Those that the most rows have, but for any that is part of a blank such as "None"."""
    counts: Counter[str] = Counter()
    step = 1 + len(cells.distinct) // _SAMPLE
    for text, count in zip(cells.lowered[::step], cells.counts()[::step].tolist()):
        counts.update(dict.fromkeys(filter(str.isalpha, _WORD.findall(text)), count))
    blanks = " ".join(text for text in cells.texts if len(text) <= _LONGEST_BLANK and is_blank_word(text)).lower()
    return [word for word, count in counts.most_common(number) if count >= _FEWEST_MENTIONS and word not in blanks]


def _prepared(text: str) -> str:
    if len(text) <= _LONGEST_BLANK and is_blank_word(text):
        return ""
    return (text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold().replace(_NEXT_COLUMN, " ")


class Terms(NamedTuple):
    """Text n has the distinct terms `terms[starts[n] : starts[n + 1]]`, as hashes or as places in a vocabulary."""

    terms: Array
    starts: Array


def hashed(texts: Sequence[str]) -> Iterator[Terms]:
    """The terms of the texts, chunk by chunk."""
    first = size = longest = 0
    ends = []
    for number, text in enumerate(texts, 1):
        size += len(text)
        longest = max(longest, len(text))
        ends.append(size)
        if size + len(ends) >= _CHUNK or number == len(texts):
            characters = np.frombuffer("".join(texts[first:number]).encode("utf-32-le", "surrogatepass"), np.uint32)
            terms, starts = np.empty(2 * size + len(ends), np.uint64), np.zeros(len(ends) + 1, np.int64)
            seen = np.zeros(2 << (2 * longest + 1).bit_length(), np.int64)
            _hash_terms(characters, np.array(ends), seen, terms, starts)
            yield Terms(terms[: starts[-1]], starts)
            first, size, longest, ends = number, 0, 0, []


def known(chunk: Terms, vocabulary: Array) -> Terms:
    """The places of those terms that are in the sorted `vocabulary`."""
    places, starts = np.empty(len(chunk.terms), np.int32), np.zeros(len(chunk.starts), np.int64)
    _look_up(chunk.terms, chunk.starts, read_only(vocabulary), places, starts)
    return Terms(places[: starts[-1]], starts)


@compiled(inline=True)
def _kind_of(code: int) -> int:
    """By fixed ranges, so that no new version of Unicode changes a saved model. A *sign* is a word by itself."""
    if code == 39 or code == 0x2019 or code == 0xAD or 0x200B <= code <= 0x200F or code == 0x2060 or code == 0xFEFF:
        return _SILENT  # apostrophes, and invisible characters
    if code < 0xC0:
        if 97 <= code <= 122 or 48 <= code <= 57:
            return _LETTER
        return _SIGN if code == 33 or code == 63 or code == 36 or code == 37 or code == 0xA3 else _GAP  # ! ? $ % and £
    if 0x2000 <= code < 0x2070 or 0x3000 <= code < 0x3040:
        return _GAP
    if 0xE00 <= code < 0x10A0 or 0x1780 <= code < 0x1800:  # Thai to Burmese, and Khmer, are written without spaces
        return _SIGN
    # So are symbols, Chinese, Japanese and emoji. Korean has them.
    return _SIGN if code >= 0x2070 and not 0xAC00 <= code < 0xD7B0 else _LETTER


@compiled(inline=True)
def _mixed(value: np.uint64, more: np.uint64) -> np.uint64:
    return (value ^ np.uint64(more)) * _PRIME


@compiled()
def _add(term: np.uint64, first: int, n_terms: int, seen: Array, terms: Array) -> int:
    """Append a term unless it stands at `first` or later. `seen` is a hash table of places in `terms`, from 1."""
    slot = np.int64(term >> np.uint64(32)) & (len(seen) - 1)
    while seen[slot] > first:
        if terms[seen[slot] - 1] == term:
            return n_terms
        slot = (slot + 1) & (len(seen) - 1)
    terms[n_terms] = term
    seen[slot] = n_terms + 1
    return n_terms + 1


@compiled()
def _hash_terms(characters: Array, ends: Array, seen: Array, terms: Array, starts: Array) -> None:
    """A text has at most two terms for each character, and one more. Its two ends count as words in its pairs."""
    at = n_terms = 0
    for text in range(len(ends)):
        first, end = n_terms, ends[text]
        column = previous = _SEED  # the same word in another column is another term
        while at <= end:
            if at == end or characters[at] == 31:
                n_terms = _add(_mixed(previous * _PRIME, column), first, n_terms, seen, terms)
                column = previous = column * _PRIME
                at += 1
                continue
            word = stem = column
            length = 0
            while at < end and characters[at] != 31:
                code = characters[at]
                kind = _kind_of(code)
                if kind == _SIGN and length:
                    break
                at += 1
                if kind in (_LETTER, _SIGN):
                    word = _mixed(word, code)
                    length += 1
                    if length == _STEM and code > 57:  # the first digits of a number are no stem
                        stem = word * _PRIME
                if kind in (_GAP, _SIGN):
                    break
            if length:
                n_terms = _add(word, first, n_terms, seen, terms)
                n_terms = _add(_mixed(previous * _PRIME, word), first, n_terms, seen, terms)
                if stem != column:
                    n_terms = _add(stem, first, n_terms, seen, terms)
                previous = word
        at = end
        starts[text + 1] = n_terms


@compiled()
def _look_up(hashes: Array, given: Array, vocabulary: Array, places: Array, starts: Array) -> None:
    n_known = 0
    for text in range(len(given) - 1):
        for at in range(given[text], given[text + 1]):
            low, size = 0, len(vocabulary)
            while size > 1:
                low += size // 2 * (vocabulary[low + size // 2] <= hashes[at])
                size -= size // 2
            if size and vocabulary[low] == hashes[at]:
                places[n_known] = low
                n_known += 1
        starts[text + 1] = n_known


@compiled()
def score_text(terms: Array, rarity: Array, weights: Array, scores: Array) -> float:
    """Add the scores of one text, whose features are its terms' `rarity`, scaled to length 1. Returns that scale."""
    square = 1e-30
    for term in terms:
        square += np.float64(rarity[term] * rarity[term])
    scale = 1 / np.sqrt(square)
    for term in terms:
        size, own = np.float32(rarity[term] * scale), weights[term]
        for k in range(len(scores)):
            scores[k] += size * own[k]
    return scale


@compiled()
def score_texts(texts: Terms, rows: Array, rarity: Array, weights: Array, bias: Array, out: Array) -> None:
    for at in range(len(rows)):
        for k in range(len(bias)):
            out[at, k] = bias[k]
        score_text(texts.terms[texts.starts[rows[at]] : texts.starts[rows[at] + 1]], rarity, weights, out[at])
