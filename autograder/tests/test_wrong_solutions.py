"""Every check can fail, and says the right thing when it does."""

import re

import pytest

from autograder.authoring.wrong import wrong_solutions
from autograder.course.labs import all_labs
from autograder.tests.workspace import needing

WRONG = [wrong for lab in all_labs() for wrong in wrong_solutions(lab)]

# Bugs that real projects shipped, each with where it was reported on github.com.
SHIPPED = {
    "06-one_read_per_edge": "march-language/march/pull/260",
    "06-one_accept_per_edge": "sysprog21/kecho/pull/2",
    "05-epollout_left_armed": "OpenAtomFoundation/pikiwidb/issues/251",
    "05-write_interest_overwritten": "pistacheio/pistache/issues/1114",
    "04-hang_up_ignored_when_paused": "h2o/h2o/pull/603",
    "03-spins_on_emfile": "twisted/twisted/issues/5368",
    "01-killed_by_sigpipe": "yhirose/cpp-httplib/issues/77",
    "10-stale_event_reaches_a_reused_descriptor": "creytiv/re/pull/266",
    "03-fd_set_past_1023": "CopernicaMarketingSoftware/AMQP-CPP/pull/378",
    "05-eintr_is_fatal": "pistacheio/pistache/pull/565",
    "09-eintr_restarts_the_timeout": "oven-sh/bun/pull/34780",
    "09-timeout_rounded_down": "tokio-rs/mio/issues/1614",
    "10-rearmed_zero_timer_starves_io": "libuv/libuv/issues/4245",
    "11-stop_flag_set_without_the_mutex": "cppalliance/capy/pull/199",
    "11-queue_taken_before_the_read": "dbmail/dbmail/pull/559",
    "12-throwing_loader_wedges_its_key": "golang/go/issues/33519",
    "12-forgotten_flight_evicts_its_successor": "golang/go/issues/31420",
}


def test_bugs_that_real_projects_shipped_are_among_them():
    assert set(SHIPPED) <= {wrong.id for wrong in WRONG}


def test_every_edit_still_applies():
    assert len({wrong.id for wrong in WRONG}) == len(WRONG)
    for wrong in WRONG:
        assert wrong.files()
        assert wrong.by_check(wrong.cause) or wrong.by_check(wrong.shows)


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_every_check_of_the_lab_is_failed_by_one_of_its_wrong_solutions(lab):
    wrongs = wrong_solutions(lab)
    assert len(wrongs) >= 8
    ids = {each.id for each in lab.with_optional.checks}
    assert {name for each in wrongs for name in each.caught_by} == ids


def expect_a_lesson(message):
    """It has all four parts, and a hang or a crash says where."""
    for label in ("The client|The test", "Your server|Your code", "Likely", "Next"):
        assert re.search(rf"^({label}) +\S", message, re.MULTILINE), message
    if re.search(
        r"It is now asleep|It is running|still at work|never returned|Sanitizer:"
        r"|killed\s+by\s+(?!SIGIO|SIGRTMIN|SIGTERM)",  # Those come at no place in particular.
        message,
    ):
        assert re.search(r"\sat\s+(labs|reference)/\S+:\d+", message), message


@pytest.mark.rotated
@pytest.mark.parametrize("wrong", WRONG, ids=lambda wrong: wrong.id)
def test_wrong_solution_is_caught(workspace, wrong):
    needing(wrong.lab, optional=any(e.id in wrong.caught_by for e in wrong.lab.optional_checks))
    gates = [check.id for check in wrong.lab.checks if check.gate]
    with workspace.changed(wrong.files()):
        graded = workspace.check(wrong.lab.name, "--reference", only=[*wrong.caught_by, *gates])
    assert "build error" not in graded.text, graded.text
    assert graded.having("failed") >= set(wrong.caught_by), graded.text
    for check, cause in wrong.by_check(wrong.cause).items():
        assert cause in graded.causes(check), graded.text
    for check, text in wrong.by_check(wrong.shows).items():
        assert text in graded.says(check), graded.text
    for check in graded.having("failed"):
        expect_a_lesson(graded.checks[check]["message"])
    assert bool(graded.report["capped_by"]) == wrong.capped, graded.text
