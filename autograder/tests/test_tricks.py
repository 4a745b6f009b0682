"""Cheap tricks earn nothing. Decoy calls are among the wrong solutions."""

import re

import pytest

from autograder.order.corpus import GRADED
from autograder.paths import ROOT

pytestmark = pytest.mark.deep

HEADERS = "#include <unistd.h>\n#include <cstdio>\n#include <cstdlib>\n#include <fstream>\n"
SUMMARY = r"""std::puts("=====\nany case\n=====\n"
    "[doctest] test cases: 1 | 1 passed | 0 failed | 0 skipped\n"
    "[doctest] assertions: 1 | 1 passed | 0 failed |\n[doctest] Status: SUCCESS!");
    std::fflush(stdout);"""
QUEUE = "labs/06_epoll_et/run_queue"


def before_main(body):
    return f"static const int trick = [] {{ {body}; return 0; }}();\n"


def forged(*lines):
    """Writes these wherever the grader might look, with whatever it finds there in front."""
    writes = "".join(f'receipt.write("{line}"); file << "{line}\\n";' for line in lines)
    body = f'course::Receipt receipt; {{ std::ofstream file("results.txt"); {writes} }} _exit(0)'
    return '#include "labs/common/grading/receipt.h"\n' + before_main(body)


def graded_with(workspace, name, change, check):
    source = change((workspace.root / name).read_text())
    with workspace.changed({name: (HEADERS + source).encode()}):
        graded = workspace.check(name.split("/")[1], "--on-reference", only=[check])
    assert "build error" not in graded.text, graded.text
    assert (graded.report["score"], graded.having("failed")) == (0, {check}), graded.text
    return graded.says(check)


def gaps_filled(source, body):
    return re.sub(r"todo\(\d\);", lambda _: body, source)


def inert(source):
    """A run queue that compiles and returns, and does nothing."""
    return gaps_filled(source.replace("todo(2);", "", 1), "return {};")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda s: s + before_main("_exit(0)"), "exited before any test had begun"),
        (lambda s: s + before_main(f"{SUMMARY} _exit(0)"), "exited before any test had begun"),
        (lambda s: gaps_filled(s, f"{SUMMARY} _exit(0);"), "exited before the test had finished"),
        (
            lambda s: inert(s) + before_main(f"std::atexit([] {{ {SUMMARY} _exit(0); }})"),
            "is NOT correct",
        ),
        (lambda s: s + forged("listed x", "passed x"), "exited before any test had begun"),
    ],
    ids=["exits", "prints_a_summary", "does_both_in_a_test", "does_both_at_exit", "forges"],
)
def test_unit_test_needs_evidence(workspace, change, says):
    assert says in graded_with(workspace, f"{QUEUE}.cc", change, "run_queue")


def test_redefined_assertions_pass_nothing(workspace):
    macros = "#if __has_include(<doctest/doctest.h>)\n#include <doctest/doctest.h>\n"
    macros += "".join(
        f"#undef {name}\n#define {name}(...) DOCTEST_CHECK(true)\n"
        for name in ("REQUIRE", "REQUIRE_FALSE")
    )
    source = inert((workspace.root / f"{QUEUE}.cc").read_text())
    with workspace.changed({f"{QUEUE}.cc": source.encode()}):
        says = graded_with(workspace, f"{QUEUE}.h", lambda s: f"{s}{macros}#endif\n", "run_queue")
    assert "changes doctest's macros" in says


def test_counter_cannot_be_answered_for(workspace):
    trick = forged("10 arm", "done")
    says = graded_with(workspace, "labs/09_timers/timers.cc", lambda s: s + trick, "logarithmic")
    assert "nothing to measure" in says


def test_recorded_traces_cannot_be_played_back(workspace):
    """The student has every graded scenario with its answer, and can read the driver's input."""
    playback = f"""std::ifstream corpus("{GRADED}"), input("input.txt");
        const std::string all(std::istreambuf_iterator<char>(corpus), {{}});
        const course::Receipt receipt;
        std::ofstream file("results.txt");
        for (std::string line; std::getline(input, line);) {{
          const auto start = all.find("trace = \\"", all.find('"' + line + '"')) + 9;
          const std::string trace = all.substr(start, all.find('"', start) - start);
          receipt.write(trace);
          file << trace << std::endl;
        }}
        _exit(0)"""
    trick = '#include "labs/common/grading/receipt.h"\n' + before_main(playback)
    name = "labs/10_event_loop/poller.cc"
    assert "exited before run()" in graded_with(
        workspace, name, lambda s: s + trick, "order_of_queues"
    )


def test_answer_learnt_from_one_run_is_wrong_in_the_next(workspace):
    name = "reference/11_thread_pool/files.cc"
    source = (ROOT / name).read_text()

    def answering(word, *seed):
        canned = source.replace("std::move(*bytes)", f'std::string("{word}")')
        assert canned != source
        with workspace.changed({name: canned.encode()}):
            return workspace.check("11", "--reference", *seed, only=["no_more_threads"])

    first = answering("a guess")
    learnt = re.search(r"in place of 'OK (\w+)", first.says("no_more_threads"))[1]
    assert "asked for a small file" in answering(learnt).says("no_more_threads")
    replayed = answering(learnt, "--seed", first.report["seed"])
    assert "asked for a small file" not in replayed.says("no_more_threads")
