"""`./lab slides`: builds the decks as HTML that needs no network, and as PDF."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.authoring.decks import with_questions
from autograder.course.labs import find_lab
from autograder.errors import UsageError, naming_the_file
from autograder.model.text import printable
from autograder.paths import ROOT, cache_folder
from autograder.system import extras

FOLDER = ROOT / "slides"
OPENING = "00_opening"

_PICTURES = ("pictures", "plots")


def decks() -> list[Path]:
    return sorted(FOLDER.glob("[0-9]*.md"))


def find_chromium() -> str | None:
    names = [os.environ.get("CHROME_PATH", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def build(names: Sequence[str], out: Path | None, *, pdf: bool) -> int:
    chosen = [*dict.fromkeys(map(_find, names))] or decks()
    folder = (out or ROOT / ".lab" / "slides").resolve()
    if folder.is_relative_to(FOLDER):
        raise UsageError("--out must not be in slides/, which holds the sources.")
    chromium = find_chromium() if pdf else None
    with naming_the_file(), TemporaryDirectory(dir=cache_folder()) as scratch:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _PICTURES:
            shutil.copytree(FOLDER / name, Path(scratch, name))
        sources = [Path(scratch, deck.name) for deck in chosen]  # Marp writes beside each.
        for deck, source in zip(chosen, sources, strict=True):
            source.write_text(with_questions(deck), encoding="utf-8")
        _marp(sources)
        if chromium:
            _marp(sources, "--pdf", "--allow-local-files", "--browser-path", chromium)
        for made in sorted(Path(scratch).rglob("*.*")):
            if made not in sources:
                place = folder / made.relative_to(scratch)
                place.parent.mkdir(exist_ok=True)
                shutil.copyfile(made, place)
    kinds = "HTML and PDF" if chromium else "HTML"
    print(printable(f"Wrote {len(chosen)} of the {len(decks())} decks to {folder}, as {kinds}."))
    if pdf and not chromium:
        print("For PDF, put Chromium on PATH, or name it in CHROME_PATH.")
    return 0


def _find(name: str) -> Path:
    is_opening = name in {"opening", OPENING}
    deck = FOLDER / f"{OPENING if is_opening else find_lab(name).name}.md"
    if not deck.exists():
        raise UsageError(f"there is no {deck.relative_to(ROOT)}.")
    return deck


def _marp(sources: Sequence[Path], *options: str) -> None:
    program = "require('@marp-team/marp-cli/marp-cli.js')"
    command = [*extras.node_with("slides"), "--eval", program, "--", "marp", "--no-stdin"]
    # Chromium does not start as root with its sandbox on.
    env = os.environ | ({"CHROME_NO_SANDBOX": "1"} if os.geteuid() == 0 else {})
    done = subprocess.run(
        [*command, "--config", FOLDER / "marp.json", "--parallel", "2", *options, *sources],
        env=env,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise UsageError(f"Marp failed:\n{done.stderr.strip()}")
