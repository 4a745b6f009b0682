"""A merge has the changes of both sides, or is declined."""

import random

import pytest

from autograder.student.updating.merging import differs_in_code, merged


def changed(lines, places, rng, tag):
    lines = list(lines)
    for at in sorted(places, reverse=True):
        lines[at : at + rng.randrange(2)] = [f"{tag} {at}.{n}\n" for n in range(rng.randrange(3))]
    return "".join(lines).encode()


def test_it_has_each_sides_changes_and_no_others():
    rng, clean = random.Random(1), 0
    for _ in range(300):
        lines = [f"line {number:02}\n" for number in range(20)]
        base = "".join(lines).encode()
        yours, new = (changed(lines, rng.sample(range(20), 2), rng, tag) for tag in "yn")
        if (result := merged(base, yours, new)) is None:
            continue
        clean += 1
        old, ours, theirs, got = (each.splitlines() for each in (base, yours, new, result))
        kept = set(old) & set(ours) & set(theirs)
        assert sorted(got) == sorted(kept | ({*ours, *theirs} - set(old)))
        for side in (ours, theirs):
            assert [e for e in got if e in side] == [e for e in side if e in got]
    assert 100 < clean < 300


@pytest.mark.parametrize(
    ("yours", "new", "expected"),
    [
        ("a X c d", "a b Y d", None),
        ("a X b c d", "a Y b c d", None),
        ("a X b c d", "a b c d X", None),
        ("a X c d Z", "a X c d", "a X c d Z"),
        ("X b c d", "a b c", "X b c"),
    ],
)
def test_neighbouring_or_repeated_changes(yours, new, expected):
    def text(words):
        return words and "".join(f"{word}\n" for word in words.split()).encode()

    assert merged(text("a b c d"), text(yours), text(new)) == text(expected)


def test_slashes_in_a_string_are_code():
    assert differs_in_code(b'f("http://a");', b'f("http://b");')
    assert not differs_in_code(b"f(1,\n  2);  // a", b"// b\nf(1, 2);")
