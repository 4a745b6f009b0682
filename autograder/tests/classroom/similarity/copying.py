"""Independent solutions, and copies of them in disguise. None of it uses the code under test."""

import random
import re
import tomllib
from pathlib import Path

from autograder.classroom.marking.snapshot import of_lab
from autograder.classroom.records import Student, Submission, Upload
from autograder.classroom.similarity.listing import similar_work
from autograder.paths import ROOT
from autograder.tests.classroom.making import EPOLL_SET, SERVER, snapshot

SOLUTIONS = ROOT / "autograder/tests/solutions"
LABS = sorted(each.name[:2] for each in SOLUTIONS.iterdir() if each.is_dir())
ANSWERS = [
    each["gaps"]
    for each in tomllib.loads(Path(__file__).with_name("answers.toml").read_text())["answers"]
]
_COMMENT = r"//[^\n]*"
_NOT_CODE = rf"""{_COMMENT}|\#[^\n]*|"(?:\\.|[^"\\])*"|'\\?.'"""
_DECLARED = re.compile(r"\b(?!return|else|case|new|co_\w+)\w+[>&*]* (\w+)(?= =| :|[;,){\[])")
_KEYWORDS = {"const", "override", "noexcept", "int", "long", "char", "course", "mutable", "final"}


def starter(lab="05"):
    return of_lab(snapshot(lab).starter, snapshot(lab).lab)


def reference(lab="05"):
    return of_lab(snapshot(lab).reference, snapshot(lab).lab)


def other_solution(lab="05"):
    its = snapshot(lab).lab
    files = (SOLUTIONS / its.name).iterdir()
    return starter(lab) | {f"{its.package()}/{each.name}": each.read_bytes() for each in files}


def standalone_server(lab):
    """It uses nothing of the starter's. Only the echo labs have one."""
    its = snapshot(lab).lab
    path = ROOT / f"autograder/tests/servers/{its.name}.cc"
    return path.exists() and starter(lab) | {f"{its.package()}/server.cc": path.read_bytes()}


def filled(gaps):
    """Lab 05's starter, with that text in its gaps."""
    files, left = starter(), iter(gaps)
    for path in (EPOLL_SET, SERVER):
        files[path] = re.sub(rb"todo\(\d\);", lambda _: next(left).encode(), files[path])
    return files


def answer(number):
    return filled(ANSWERS[number])


def mixture(seed):
    """Each function is from any of the answers, so a large class has every one many times over.
    One author's add, modify and remove go together."""
    chance = random.Random(seed)
    made, control, *rest = (chance.choice(ANSWERS) for _ in range(7))
    return filled([made[0], *control[1:4], *(each[4 + at] for at, each in enumerate(rest))])


def _each_file(change):
    def changed(files, seed=0):
        chance = random.Random(seed)
        return {path: change(text.decode(), chance).encode() for path, text in files.items()}

    return changed


def renamed(files, seed=0):
    """Every variable, parameter, member and constant."""
    chance = random.Random(seed)
    code = re.sub(_NOT_CODE, "", b"".join(files.values()).decode())
    names = sorted(set(_DECLARED.findall(code)) - _KEYWORDS)
    new = {name: f"{chance.choice(['my', 'the', 'cur'])}_{at}" for at, name in enumerate(names)}
    return {
        path: re.sub(rf"{_NOT_CODE}|\w+", lambda m: new.get(m[0], m[0]), text.decode()).encode()
        for path, text in files.items()
    }


@_each_file
def recommented(text, chance):
    text = re.sub(_NOT_CODE, lambda found: "" if found[0][:2] == "//" else found[0], text)
    notes = ["", "", "  // it's {needed}", ' /* see "notes"\n   for (;;) */']
    return re.sub(r";$", lambda _: f";{chance.choice(notes)}", text, flags=re.MULTILINE)


@_each_file
def reformatted(text, chance):
    def spaced(found):
        return found[0] if len(found[0]) > 1 else chance.choice([" ", "\n\t", ""]) + f"{found[0]} "

    text = re.sub(r"\{\n( +[^\n;{}/]*;)\n +\}\n", r"\n\1\n", text)  # braces that are not needed
    return re.sub(rf"{_NOT_CODE}|[(){{}},]", spaced, text).replace("\n", "\r\n")


@_each_file
def reordered(text, chance):
    """The functions, and the members of a class."""
    parts = text.split("\n\n")
    whole = [at for at, part in enumerate(parts) if part.count("{") == part.count("}") > 0]
    moved = dict(zip(whole, chance.sample(whole, len(whole)), strict=True))
    return "\n\n".join(parts[moved.get(at, at)] for at in range(len(parts)))


@_each_file
def padded(text, chance):
    """As much again, in functions that nothing calls."""
    more = (
        f"int spare_{at}(int a, int b) {{\n  return {_expression(chance, 12)};\n}}\n"
        for at in range(text.count(";") // 3)
    )
    return "\n".join([text, *more])


@_each_file
def edited(text, chance):
    """One statement in five is changed, swapped with the next, or has another put after it."""
    lines = text.split("\n")
    for at, line in enumerate(lines[:-1]):
        if line.startswith("  ") and line.endswith(";") and chance.random() < 0.2:
            changed = re.sub(r"\b(auto|int|bool|std::\w+_t) ", "decltype(auto) ", line)
            if changed != line:
                lines[at] = changed
            elif lines[at + 1].endswith(";") and chance.random() < 0.5:
                lines[at], lines[at + 1] = lines[at + 1], line
            else:
                lines[at] += f"\n  debug({_expression(chance, 2)});"
    return "\n".join(lines)


def _expression(chance, size):
    terms = ["a", "b", "1", "(a)", "f(b)", "sizeof(a)", "t[a]", "!b"]
    signs = ["+", "-", "*", "/", "%", "^", "|", "&", "<<"]
    return "".join(f"{chance.choice(terms)} {chance.choice(signs)} " for _ in range(size)) + "a"


def disguised(files, seed=0):
    return reformatted(recommented(reordered(renamed(files, seed), seed), seed), seed)


def reworked(files, seed=0):
    return disguised(edited(files, seed), seed)


DISGUISES = [renamed, reformatted, recommented, reordered, disguised, padded, reworked]


def handed_in(name, files, **student):
    return Submission(Student(name, **student), Upload((f"{name}.zip",), files))


def compared(students, lab="05"):
    return similar_work(snapshot(lab), [handed_in(*each) for each in students.items()])


def listed(students, lab="05"):
    """The students of each entry, with "reference" if that is in it."""
    entries = compared(students, lab).entries
    return [{*each.students, *["reference"] * each.has_reference} for each in entries]
