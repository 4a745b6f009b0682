"""The words for months, weekdays and halves of the day, in every language that babel has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from babel import Locale, localedata

type _Index = dict[str, set[int]]

_HALVES = {"am": 0, "pm": 12}
# As in "2 de octubre de 2026 a las 21:15". They say nothing.
_FILLERS = re.compile(
    r"at|by|of|st|nd|rd|th|de|d|del|di|a|à|às|al|alle|la|las|les|le|um|uhr|om|uur|kl|klo|h|o|r|g|v|"
    r"г|р|в|分|秒|분|초"  # noqa: RUF001
)


@dataclass(frozen=True)
class Sense:
    """What the words round a date mean in one language."""

    month: int  # 0 if it is in figures
    weekdays: frozenset[int]  # Monday is 0.
    half: int | None  # the hour at which that half of the day begins


@dataclass
class _Language:
    months: _Index = field(default_factory=lambda: defaultdict(set))
    weekdays: _Index = field(default_factory=lambda: defaultdict(set))
    halves: _Index = field(default_factory=lambda: defaultdict(set))


@cache
def senses(before: str, between: str | None, after: str, *, is_exact: bool) -> set[Sense]:
    """`between` is what stands between the day and the year, unless the month is in figures.

    With `is_exact`, an unknown word after the date leaves no sense, since it might mean "pm".
    """
    said = _words(before), None if between is None else _words(between), _words(after)
    # Loading every language takes a second, so English is asked first.
    english = _english()
    is_english = all(word in english.weekdays or word in english.months for word in said[0])
    if is_english and (found := set(_senses_in(english, *said, is_exact=is_exact))):
        return found
    return {each for one in _languages() for each in _senses_in(one, *said, is_exact=is_exact)}


def _senses_in(
    language: _Language,
    before: list[str],
    between: list[str] | None,
    after: list[str],
    *,
    is_exact: bool,
) -> Iterator[Sense]:
    months = {0}
    if between is not None:
        name = _less_fillers(between) or before[-1:]
        months = language.months.get(" ".join(name), set())
    rest = f" {' '.join(after)} "
    weekdays: set[int] = set()
    for name_of_day in sorted(language.weekdays, key=len, reverse=True) if months else ():
        if f" {name_of_day} " in f" {' '.join(before)}{rest}" or _begins(name_of_day, before):
            weekdays |= language.weekdays[name_of_day]
            rest = rest.replace(f" {name_of_day} ", " ")
    unknown = _less_fillers(rest.split())
    halves = language.halves.get(rest.strip()) or language.halves.get(" ".join(unknown))
    if halves or not (is_exact and unknown):
        for month, half in product(months, halves or [None]):
            yield Sense(month, frozenset(weekdays), half)


def _begins(name: str, words: list[str]) -> bool:
    """Moodle in Brazil has "sexta" for "sexta-feira"."""
    return any(len(word) > 3 and name.startswith(word) for word in words)


def _words(text: str) -> list[str]:
    """Runs of letters, with the marks that belong to them."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    letters = "".join(c if unicodedata.category(c)[0] in "LM" else " " for c in folded)
    return re.sub(r"\b([ap]) m\b|([上下]午|午[前後])", _as_one_word, letters).split()


def _as_one_word(half: re.Match[str]) -> str:
    return f" {half[0].replace(' ', '')} "


def _less_fillers(words: list[str]) -> list[str]:
    return [each for each in words if not _FILLERS.fullmatch(each)]


@cache
def _english() -> _Language:
    language = _language("en")
    language.months["sept"].add(9)
    return language


def _languages() -> Iterator[_Language]:
    names = localedata.locale_identifiers()
    return map(_language, (n for n in names if re.fullmatch(r"[a-z]+(_[A-Z][a-z]{3})?", n)))


@cache
def _language(name: str) -> _Language:
    locale, language = Locale.parse(name), _Language()
    for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
        months = locale.months[context][width].items()
        _add(language.months, ((n, " ".join(_less_fillers(_words(each)))) for n, each in months))
        _add(language.weekdays, locale.days[context][width].items())
        periods = locale.day_periods[context][width]
        _add(language.halves, ((n, periods[key]) for key, n in _HALVES.items() if key in periods))
    _add(language.halves, ((n, key) for key, n in _HALVES.items()))
    return language


def _add(index: _Index, names: Iterable[tuple[int, str]]) -> None:
    for number, name in names:
        if words := _words(name):
            for between in (" ", ""):  # The dots of an abbreviation may be left out.
                index[between.join(words)].add(number)
