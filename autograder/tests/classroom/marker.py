"""Students' written answers to lab 05, and staff who fill in the sheet."""

import csv
import io

from autograder.course.answers import template
from autograder.course.labs import find_lab
from autograder.course.questions import key_of
from autograder.tests.classroom.desk import work
from autograder.tests.classroom.making import LAB

ANSWERS = f"{LAB}/answers.md"
QUESTIONS = key_of(find_lab("05")).questions
# Only the first two count, however many the lab has.
POINTS = f"question_points = {[10, 10, *[0] * (len(QUESTIONS) - 2)]}\n"


def answered(*texts, lab="05"):
    head, *parts = template(find_lab(lab), QUESTIONS).split("\n## ")
    texts = [*texts, *[""] * len(parts)]
    return "\n## ".join([head, *map("{}{}\n".format, parts, texts)]).encode()


def with_answers(*texts, points=80):
    return work(points) | {ANSWERS: answered(*texts)}


def rows_of(path):
    text = path.read_text(encoding="utf-8-sig")
    return list(csv.DictReader(io.StringIO(text), delimiter=";" if ";key" in text else ","))


def save(path, rows, delimiter=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def mark(folder, marks, name="marks.csv", rows=None):
    """`marks` has a mark, or a mark and a comment, by the answer's text."""
    rows = [dict(each) for each in rows or rows_of(folder / "marks.csv")]
    for answer, given in marks.items():
        [row] = [each for each in rows if each["answer"].endswith(answer)]
        row["mark"], row["comment"] = given if isinstance(given, tuple) else (given, row["comment"])
    save(folder / name, rows)
