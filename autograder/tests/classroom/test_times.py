"""A time is read rightly or not at all, in any language."""

import random
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel import localedata
from babel.dates import format_datetime

from autograder.classroom.dates import times

ZONE = ZoneInfo("America/Toronto")


@pytest.mark.parametrize(
    "text",
    [
        "2026/10/02 21:15:00",
        "02.10.2026 21:15",
        "2 Oct 2026 9:15 PM",
        "Oct 2, 2026 at 9:15pm",
        "Oct 2, 2026, 9:15:00 PM EDT",
        "2026/10/02 9:15:00 PM GMT-4",
        "2026-10-03 01:15:00 UTC",
        "vendredi 2 octobre 2026, 21h15",
        "viernes, 2 de octubre de 2026, 9:15 p. m.",
        "sexta, 2 out 2026, 21:15",
        "perjantaina 2. lokakuuta 2026, 21.15",
        "petak, 2. listopada 2026., 21:15",
        "2026. október 2., péntek, 21:15",
        "2026年 10月 2日(金曜日) 21:15",
        "2026年10月2日 星期五 下午9:15",
        "2026년 10월 2일, 금요일, 오후 9:15",
        "Thứ Sáu, 2 tháng 10 2026, 9:15 PM",
    ],
)
def test_what_can_mean_only_one_thing(text):
    when = times.parse(text, zone=ZONE)
    assert when.replace(tzinfo=when.tzinfo or ZONE) == datetime(2026, 10, 2, 21, 15, tzinfo=ZONE)


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2026 10:00",
        "2 listopada 2026, 21:15",  # October in Croatian, and November in Polish
        "Friday, 2 Blorb 2026, 9:15 PM",
        "2026-10-02 9:15 xx",
        "PM 9:15 2026-10-02",
        "2026-10-02 21:15 CST",
        "2 ตุลาคม 2569, 21:15",
        "2026-02-30 10:00",
        "2026-10-02 25:00",
        "4 days 10 hours late",
    ],
)
def test_what_cannot(text):
    with pytest.raises(ValueError, match=r"not|either"):
        times.parse(text, zone=ZONE)


@pytest.mark.parametrize("form", ["EEEE, d MMMM y, HH:mm", "EEEE, d MMMM y, h:mm a"])
def test_no_language_is_misread(form):
    lots, read = random.Random(13), 0
    languages = sorted(each for each in localedata.locale_identifiers() if len(each) == 2)
    for language in languages:
        when = datetime(2026, 1, 1) + timedelta(minutes=lots.randrange(365 * 1440))
        text = format_datetime(when, form, locale=language)
        with suppress(ValueError):
            assert times.parse(text) == when, text
            read += 1
    assert read > 0.85 * len(languages)
