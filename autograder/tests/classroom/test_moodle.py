"""Moodle's times, extensions, drafts, teams and blind marking, in the worksheet's language."""

import csv
import io

import pytest

from autograder.classroom.sheets.tables import written
from autograder.tests.classroom.desk import PENALTY, ROSTER, packed

ENGLISH = (
    "Identifier|Full name|Email address|Status|Grade|Maximum Grade|Grade can be changed|"
    "Last modified (submission)|Last modified (grade)|Feedback comments"
)
FRIDAY, WEDNESDAY = "Friday, 2 October 2026, 9:15 PM", "Wednesday, 7 October 2026, 10:00 AM"
SUBMITTED = "Submitted for grading"
# The headings; a participant; submitted, with an extension, and a draft; on time, and late.
LANGUAGES = {
    "english": (
        ENGLISH,
        "Participant ",
        SUBMITTED,
        "Extension granted until: Thursday, 8 October 2026, 11:59 PM",
        "Draft (not submitted)",
        FRIDAY,
        WEDNESDAY,
    ),
    "german": (
        "ID|Vollständiger Name|E-Mail-Adresse|Status|Bewertung|Bestwertung|Änderbar|"
        "Zuletzt geändert (Abgabe)|Zuletzt geändert (Bewertung)|Feedback als Kommentar",
        "Teilnehmer/in",
        "Zur Bewertung abgegeben",
        "Verlängertes Abgabeende bis: Donnerstag, 8. Oktober 2026, 23:59",
        "Entwurf (nicht abgegeben)",
        "Freitag, 2. Oktober 2026, 21:15",
        "Mittwoch, 7. Oktober 2026, 10:00",
    ),
    "chinese": (
        "标识符|全名|电子邮件地址|状态|成绩|最高成绩|可以更改成绩|"
        "最后修改 (提交)|最后修改 (成绩)|反馈评语",
        "参与者",
        "已提交",
        "宽限至: 2026年10月8日 星期四 23:59",
        "草稿",
        "2026年10月2日 星期五 21:15",
        "2026年10月7日 星期三 10:00",
    ),
    "with_no_word_that_is_listed": (
        "Kennimark|Fullt nafn|Netfang|Staða|Einkunn|Hámark|Má breyta|Skil|Metið|Umsögn",
        "Þátttakandi ",
        "Skilað",
        "Frestur til fimmtudagur, 8. október 2026, 23:59",
        "Uppkast (ekki skilað)",
        "föstudagur, 2. október 2026, 21:15",
        "miðvikudagur, 7. október 2026, 10:00",
    ),
}
NAMES = {"21": "Ann Adams", "22": "Bob Brown", "23": "Wei Chen", "24": "Dora Diaz"}


def sheet(header, rows):
    return written([header.split("|"), *rows], bom=True)


def row(number, status=SUBMITTED, when=FRIDAY, graded=("", "-"), word="Participant "):
    identity = [f"{word}{number}", NAMES[number], f"{number}@example.edu"]
    return [*identity, status, graded[0], "100.00", "Yes", when, graded[1], ""]


def folders(*numbers, points=100):
    return {f"{NAMES[n]}_{n}_assignsubmission_file_/05.zip": packed(points) for n in numbers}


@pytest.mark.parametrize("language", LANGUAGES)
def test_times_extensions_and_drafts(desk, language):
    header, word, submitted, extension, draft, early, late = LANGUAGES[language]
    rows = [
        row("21", submitted, early, word=word),
        row("22", f"{submitted} - 4 d 10 h", late, word=word),
        row("23", f"{submitted} - {extension}", late, word=word),
        row("24", draft, early, word=word),
    ]
    grades = desk.grade(folders(*NAMES), gradebook=sheet(header, rows), policy=PENALTY)
    assert (grades.status, grades.scores) == (
        1,
        {"21": "100", "22": "50", "23": "100", "24": "held"},
    )
    filled = list(csv.reader(io.StringIO(desk.gradebook())))
    assert [each[4] for each in filled[1:]] == ["100", "50", "100", ""]
    assert desk.causes("24") == ["draft"]
    assert desk.settle("24", "accept_draft").status == 0


@pytest.mark.parametrize(
    ("status", "when", "cause"),
    [
        (SUBMITTED, "Someday, 15 Mehr 1405, 10:00", "unread_time"),
        (SUBMITTED, "-", "no_time"),
        (f"{SUBMITTED} - Until 16 Mehr 1405, 23:59", WEDNESDAY, "unread_time"),
        ("Reopened", FRIDAY, "unknown_status"),
    ],
)
def test_what_cannot_be_read_is_held(desk, status, when, cause):
    book = sheet(ENGLISH, [row("21"), row("22", status, when)])
    assert desk.grade(folders("21", "22"), gradebook=book, policy=PENALTY).scores["21"] == "100"
    assert desk.causes("22") == [cause]


def test_a_draft_can_be_refused(desk):
    desk.grade(folders("21"), gradebook=sheet(ENGLISH, [row("21", "Draft (not submitted)")]))
    assert desk.settle("21", "score").scores == {"21": "0"}


def test_the_policy_says_which_status_is_submitted(desk):
    book = sheet(ENGLISH, [row("21", "Skilað"), row("22", "Uppkast")])
    assert set(desk.grade(folders("21", "22"), gradebook=book).scores.values()) == {"held"}
    assert desk.settle("21", "submitted_status").scores == {"21": "100", "22": "held"}


def test_an_override_of_the_due_date(desk):
    rows = [row("21", when=WEDNESDAY), row("22", when=WEDNESDAY)]
    rows[0][4:4] = ["", "Friday, 2 October 2026, 11:59 PM", ""]
    rows[1][4:4] = ["", "Tuesday, 6 October 2026, 11:59 PM", ""]
    book = sheet(ENGLISH.replace("Status", "Status|A|B|C"), rows)
    assert desk.grade(folders("21", "22"), gradebook=book, policy=PENALTY).scores == {
        "21": "50",
        "22": "90",
    }


def teams(heading="Group", blind=False):
    rows = [row(number) for number in ("21", "22", "23")]
    for each, team in zip(rows, ("Team Blue", "Team Red", "Team Red"), strict=True):
        each.insert(4, team)
        each[1:3] = [] if blind else each[1:3]
    header = ENGLISH.replace("Status", f"Status|{heading}")
    return sheet(header.replace("Full name|Email address|", "") if blind else header, rows)


TEAMS = {
    "since_4_1": {
        "Team Red_21_assignsubmission_file/05.zip": packed(90),
        "Team Blue_8_assignsubmission_file/05.zip": packed(40),
    },
    "before_4_1": {
        "Team Blue-Ann Adams_21_assignsubmission_file_/05.zip": packed(40),
        "Team Red-Bob Brown_22_assignsubmission_file_/05.zip": packed(90),
        "Team Red-Wei Chen_23_assignsubmission_file_/05.zip": packed(90),
    },
}


@pytest.mark.parametrize("heading", ["Group", "Hópur"])
@pytest.mark.parametrize("version", TEAMS)
def test_each_member_gets_their_own_teams_grade(desk, version, heading):
    grades = desk.grade(TEAMS[version], gradebook=teams(heading), policy=PENALTY)
    assert (grades.status, grades.scores) == (0, {"21": "40", "22": "90", "23": "90"})


def test_a_team_with_no_time_goes_by_its_status(desk):
    book = teams().replace(FRIDAY.encode(), b"-")
    book = book.replace(b"grading,Team Blue", b"grading - 2 days late,Team Blue")
    grades = desk.grade(TEAMS["since_4_1"], gradebook=book, policy=PENALTY)
    assert grades.scores == {"21": "held", "22": "90", "23": "90"}


def test_a_member_with_no_submission_does_not_get_anothers_folder(desk):
    rows = [row("21"), row("22", "No submission", "-")]
    for each in rows:
        each.insert(4, "Red")
    book = sheet(ENGLISH.replace("Status", "Status|Group"), rows)
    assert desk.grade(folders("21"), gradebook=book).scores == {"21": "100", "22": "missing"}


def test_a_groups_number_is_never_taken_for_a_participants(desk):
    grades = desk.grade(TEAMS["since_4_1"], gradebook=sheet(ENGLISH, [row("21"), row("22")]))
    assert (grades.status, grades.scores) == (1, {"21": "held", "22": "held"})


@pytest.mark.parametrize("names", [("C++", "C"), ("Grupo 1.1", "Grupo 11"), ("🚀", "🔥")])
def test_teams_whose_names_differ_only_in_symbols(desk, names):
    rows = [row("21"), row("22")]
    rows[0].insert(4, names[0])
    rows[1].insert(4, names[1])
    download = {
        f"{names[0]}_22_assignsubmission_file/05.zip": packed(40),
        f"{names[1]}_21_assignsubmission_file/05.zip": packed(90),
    }
    book = sheet(ENGLISH.replace("Status", "Status|Group"), rows)
    assert desk.grade(download, gradebook=book).scores == {"21": "40", "22": "90"}


def test_work_that_moodle_has_is_not_called_missing(desk):
    book = sheet(ENGLISH, [row("21"), row("22"), row("23", "No submission", "-")])
    assert desk.grade(folders("21"), gradebook=book).scores["23"] == "missing"
    assert desk.causes("22") == ["not_downloaded"]
    assert desk.grade(folders("22")).status == 0


def test_a_row_that_fits_nobody_holds_whoever_has_no_row(desk):
    roster = "id,name\n1,Ann Adams\n2,Robert Brown\n"
    book = sheet(ENGLISH, [row("21"), row("22")])
    assert desk.grade(folders("21", "22"), gradebook=book, roster=roster).scores["2"] == "held"
    grades = desk.settle("2", "entry")
    assert (grades.status, grades.scores["2"]) == (
        1,
        "100",
    ) and "ready to import" not in grades.text


@pytest.mark.parametrize(("nth", "score"), [(0, "100"), (1, "50")])
def test_a_roster_does_not_silently_overrule_moodles_time(desk, nth, score):
    roster = "Timestamp,id,name\n2026-09-08 10:00,1,Ann Adams\n2026-09-08 10:05,2,Bob Brown\n"
    book = sheet(ENGLISH, [row("21"), row("22", when=WEDNESDAY)])
    grades = desk.grade(folders("21", "22"), gradebook=book, roster=roster, policy=PENALTY)
    assert grades.scores["1"] == "100" and desk.causes("2") == ["times_disagree"]
    assert desk.settle("2", "submitted", nth=nth).scores["2"] == score


def test_late_in_moodle_but_on_time_by_the_policys_clock(desk):
    book = sheet(ENGLISH, [row("21", f"{SUBMITTED} - 3 hours 2 mins late")])
    desk.grade(folders("21"), gradebook=book, policy=PENALTY)
    assert desk.causes("21") == ["lateness_disputed"]


def test_lateness_is_not_left_to_an_lms_that_will_not_charge_it(desk):
    book = sheet(ENGLISH, [row("21"), row("22", when=WEDNESDAY)])
    grades = desk.grade(folders("21", "22"), gradebook=book, policy=f'lateness = "lms"\n{PENALTY}')
    assert grades.scores == {"21": "100", "22": "held"}
    assert desk.settle("22", "days_late").scores["22"] == "50"


def test_a_locked_grade_is_not_ready_to_import(desk):
    book = sheet(ENGLISH, [row("21")]).replace(b"Yes", b"No")
    text = desk.grade(folders("21"), gradebook=book).text
    assert "locked or overridden: 21." in text and "ready to import" not in text


def test_blind_marking(desk):
    download = {"Participant_21_assignsubmission_file/05.zip": packed(40)}
    download |= {"Team Red_21_assignsubmission_file/05.zip": packed(90)}
    grades = desk.grade(download, gradebook=teams(blind=True))
    assert (grades.status, grades.scores) == (0, {"21": "40", "22": "90", "23": "90"})
    assert "blind marking" in desk.grade(roster=ROSTER).text


def test_a_blind_download_with_only_a_roster(desk):
    grades = desk.grade({"Participant_70_assignsubmission_file/05.zip": packed()}, roster=ROSTER)
    assert grades.status == 1 and "blind marking" in grades.text


def test_a_second_import_is_not_silently_skipped(desk):
    book = sheet(ENGLISH, [row("21"), row("22")])
    assert "ready to import" in desk.grade(folders("21", "22"), gradebook=book).text
    assert "ready to import" in desk.grade().text
    for _ in range(2):
        text = desk.grade(policy='[students.22]\nscore = 7\nreason = "Appeal"').text
        assert "same export for: 22." in text and "ready to import" not in text
    again = sheet(ENGLISH, [row(n, graded=("100.00", WEDNESDAY)) for n in ("21", "22")])
    assert "ready to import" in desk.grade(gradebook=again).text


def test_a_time_of_grading_goes_back_in_a_form_that_moodle_reads(desk):
    header, word, submitted, *_, early, late = LANGUAGES["german"]
    desk.grade(
        folders("21"), gradebook=sheet(header, [row("21", submitted, early, ("5", late), word)])
    )
    assert list(csv.reader(io.StringIO(desk.gradebook())))[1][8] == "2026-10-07 10:00"


def test_new_files_do_not_get_the_old_files_time(desk):
    desk.grade(folders("21", points=40), gradebook=sheet(ENGLISH, [row("21")]), policy=PENALTY)
    desk.grade(folders("21"))
    assert desk.causes("21") == ["stale_time"]
    assert desk.grade(gradebook=sheet(ENGLISH, [row("21", when=WEDNESDAY)])).scores == {"21": "50"}


@pytest.mark.parametrize(("nth", "score"), [(0, "90"), (1, "40")])
def test_other_files_with_the_same_time_may_be_older(desk, nth, score):
    desk.grade(folders("21", points=90), gradebook=sheet(ENGLISH, [row("21")]))
    assert desk.grade(folders("21", points=40)).scores == {"21": "held"}
    assert desk.settle("21", "ignore", nth=nth).scores == {"21": score}


def test_old_files_do_not_get_the_new_files_time(desk):
    desk.grade(folders("21", points=40), gradebook=sheet(ENGLISH, [row("21")]), policy=PENALTY)
    desk.grade(gradebook=sheet(ENGLISH, [row("21", when=WEDNESDAY)]))
    assert desk.causes("21") == ["newer_work"]
    assert desk.grade(folders("21")).scores == {"21": "50"}


@pytest.mark.parametrize("is_seen_first", [False, True])
def test_an_older_download_and_worksheet_change_nothing(desk, is_seen_first):
    old, new = (sheet(ENGLISH, [row("21", when=when)]) for when in (FRIDAY, WEDNESDAY))
    if is_seen_first:
        desk.grade(folders("21", points=40), gradebook=old, policy=PENALTY)
    desk.grade(folders("21"), gradebook=new, policy=PENALTY)
    grades = desk.grade(folders("21", points=40), gradebook=old)
    assert (grades.status, grades.scores) == (0, {"21": "50"})
