"""The term takes written marks, and never totals a score that is out of date."""

from autograder.tests.classroom.desk import work
from autograder.tests.classroom.making import SERVER, written
from autograder.tests.classroom.marker import ANSWERS, POINTS, answered, mark
from autograder.tests.classroom.office import RULES
from autograder.tests.classroom.test_term_gradebooks import CANVAS


def test_marks_reach_the_total_only_through_grade(office):
    lab = "[labs.05]\ndeadline = 2020-10-10\n"
    office.policy.write_text(RULES + lab)
    written(office.folder / "download-05/0070", {ANSWERS: answered("one")})
    office.grade("05", {"0070": (80, 1), "0071": 60})
    office.policy.write_text(RULES + lab + POINTS)
    done = office.term()
    assert set(done.totals.values()) == {"held"} and "differs in question_points" in done.text
    office.grade("05")
    done = office.term()
    assert done.totals == {"0070": "held", "0071": "50"} and "has no mark yet" in done.text

    for given, total in (("10", "67.5"), ("4", "63")):
        mark(office.folder / "05", {"one": given})
        done = office.term()
        assert set(done.totals.values()) == {"held"} and "have changed since" in done.text
        office.grade("05")
        assert office.term().totals == {"0070": total, "0071": "50"}
    assert "The checks gave 80. Your written answers got 4." in office.statement("0070")


def test_an_export_from_before_a_late_score_changed(office):
    def graded(points, number):
        name = f"adamsann_LATE_1001_{number}_server.cc"
        for each in office.folder.glob("download-05/*"):
            each.unlink()
        written(office.folder / "download-05", {name: work(points)[SERVER]})
        office.grade("05", None, "--times", "", "--gradebook", "export.csv")

    def totalled(cell):
        office.write({"export.csv": CANVAS.replace("14.40", cell)})
        return office.term("--gradebook", "export.csv")

    office.policy.write_text('lateness = "lms"\n[labs.05]')
    office.write({"export.csv": CANVAS})
    graded(80, 11)
    assert totalled("14.40").totals["0070"] == "72"
    graded(85, 12)
    graded(85, 12)
    assert totalled("14.40").totals["0070"] == "held"
    assert totalled("16.15").totals["0070"] == "80.75"  # 80 could not have become that.
    done = totalled("15.30")
    assert done.totals["0070"] == "held"
    office.settle(done, "exported")
    assert totalled("15.30").totals["0070"] == "76.5"
    assert totalled("14.40").totals["0070"] == "held"
    graded(78, 13)
    assert totalled("15.30").totals["0070"] == "held"
