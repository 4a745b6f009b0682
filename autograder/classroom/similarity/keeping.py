"""Searches for similar code only if the class or the course has changed since the last run."""

from collections.abc import Sequence
from pathlib import Path

import pygments

from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.records import Submission
from autograder.classroom.similarity.entries import Similar
from autograder.classroom.store import Store
from autograder.model.digests import digest
from autograder.paths import ROOT

_HERE = Path(__file__).parent


def kept_or_found(store: Store, snapshot: Snapshot, submissions: Sequence[Submission]) -> Similar:
    key = _key(snapshot, submissions)
    if kept := store.similar(key):
        return kept
    # scikit-learn takes a second to import, which is as long as the rest of an unchanged run.
    from autograder.classroom.similarity.listing import similar_work

    store.keep_similar(key, similar := similar_work(snapshot, submissions))
    return similar


def _key(snapshot: Snapshot, submissions: Sequence[Submission]) -> str:
    paths = [*_HERE.iterdir(), *_HERE.parent.glob("output/page*"), ROOT / snapshot.lab.handout]
    return digest(
        {str(each): each.read_bytes() for each in paths if each.is_file()},
        pygments.__version__,
        *map(digest, (snapshot.given, snapshot.reference)),
        *(
            digest(each.upload.files, repr((each.student, each.upload.names, each.upload.absent)))
            for each in submissions
        ),
    )
