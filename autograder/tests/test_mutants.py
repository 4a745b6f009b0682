"""`./lab mutants` makes the changes that it says, and its records stay true."""

import pytest

from autograder.authoring.mutants import key_of, recorded
from autograder.authoring.mutation import mutants_of, variants
from autograder.course.labs import all_labs


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("close();", [""]),
        ("break;", [""]),
        ("return size_;", []),
        ("const int count = size + 1;", []),
        ("std::vector<int> ready(count);", []),
        ("if (Fd client = accept()) {", []),
        ("call(first,", []),
        ("while (a < b) {", ["while (false) {", "while (a <= b) {"]),
        ("return f(a, b) && (c || d);", [
            "return true && (c || d);",
            "return f(a, b) && true;",
            "return f(a, b) && (false || d);",
            "return f(a, b) && (c || false);",
        ]),
    ],
)  # fmt: skip
def test_variants_of_a_line(line, wanted):
    assert list(variants(line)) == wanted


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_every_recorded_survivor_is_still_a_mutant_and_has_a_reason(lab):
    mutants = set(map(key_of, mutants_of(lab)))
    assert mutants
    assert [key for key, reason in recorded(lab).items() if key not in mutants or not reason] == []


@pytest.mark.rotated
def test_survivor_is_listed_unless_it_is_recorded(workspace):
    with workspace.changed({"reference/02_nonblocking/survivors.toml": None}):
        done = workspace.lab("mutants", "02", "--at", "connection.cc:39")
    assert done.returncode == 1, done.stderr
    assert "2 of 3 caught" in done.stdout
    assert "+ if (sent <= 0) {" in done.stdout
