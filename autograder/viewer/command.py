"""Chooses what to run, and writes the page."""

import sys
from collections.abc import Sequence
from pathlib import Path

import jinja2

from autograder.build.bazel import Source, build
from autograder.course.labs import find_lab
from autograder.errors import UsageError, naming_the_file, text_of
from autograder.model.lab import Lab
from autograder.model.results import Diagnosis, NotBuilt
from autograder.model.text import printable, wrap
from autograder.order import corpus, script
from autograder.order.arguments import is_scenario, scenario_in
from autograder.order.play import DRIVER, POLLERS, first_difference, roomy_driver
from autograder.paths import ROOT
from autograder.report.wording import build_error, gap_sentence
from autograder.rig.postmortem import Postmortem
from autograder.rig.rig import Rig
from autograder.system import machine
from autograder.system.probes import require
from autograder.viewer import loop
from autograder.viewer.server import Timeline

_LOOP = "10"
_SECONDS = 10.0
_SIGNATURE = b'<meta name="generator" content="lab trace">'

type Page = tuple[str, dict[str, object]]  # a template, and what it is given


def trace(words: Sequence[str], source: Source, out: Path | None) -> int:
    """Returns 1 if the program did not build or did not finish."""
    lab, rest = _lab_in(words)
    if len(rest) > 1:
        raise UsageError("trace takes a lab, and then one scenario or model. Quote a scenario.")
    place = out or ROOT / ".lab" / "trace" / f"{lab.name}.html"
    with naming_the_file():
        if place.exists() and not (place.is_file() and _SIGNATURE in _start_of(place)):
            raise UsageError(f"{place} exists, and is not a page that this command made.")
    page = _of_server if lab.has_gates else _of_loop
    made = page(lab, "".join(rest), source)
    if isinstance(made, NotBuilt):
        print(build_error(lab, source.options, made.message), file=sys.stderr)
        return 1
    template, values = made
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    whose = "The reference's" if source is Source.REFERENCE else "Your"
    text = pages.get_template(template).render(lab=lab, whose=whose, **values)
    with naming_the_file():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(text, encoding="utf-8")
    if fault := values["fault"]:
        print(*wrap(str(fault)), sep="\n", file=sys.stderr)
    print(printable(f"Wrote {place}"))
    return 1 if fault else 0


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1000)


def _lab_in(words: Sequence[str]) -> tuple[Lab, Sequence[str]]:
    """With only a scenario, or nothing, it is the loop's lab."""
    if not words or (len(words) == 1 and is_scenario(words[0])):
        return find_lab(_LOOP), words
    lab = find_lab(words[0])
    if lab.is_for_windows or (not lab.has_gates and lab.number != _LOOP):
        raise UsageError("trace is for the servers of labs 01 to 08, and the loop of lab 10.")
    return lab, words[1:]


def _scenario(word: str) -> script.Script:
    """By default, the smallest recorded one that has every kind of callback."""
    if word:
        return scenario_in(word)
    return next(e.script for e in corpus.recorded() if e.script.op_names >= set(loop.QUEUES))


def _of_loop(lab: Lab, word: str, source: Source) -> Page | NotBuilt:
    scenario = _scenario(word)
    if scenario.size > loop.MAX_OPS:
        raise UsageError(f"trace takes a scenario of at most {loop.MAX_OPS} ops.")
    program = build(lab, [DRIVER], source)[DRIVER]
    if isinstance(program, NotBuilt):
        return program
    driver = roomy_driver(program)
    run = driver.run([POLLERS[0], loop.MAX_CALLBACKS, "events"], _SECONDS, f"{scenario}\n")
    events = [line.removeprefix("@") for line in run.results if line.startswith("@")]
    endings = [line.partition("!")[2] for line in run.results if not line.startswith("@")]
    replay = loop.Replay(scenario, events)
    if not endings:
        fault = _in_words((run.fault or Postmortem(["It exited."])).diagnosis(""))
    elif len(replay.ids) >= loop.MAX_CALLBACKS and endings[0]:
        fault = f"It was stopped after {loop.MAX_CALLBACKS} ids, which is the most for a trace."
    else:
        fault = endings[0] and f"It did not finish: {endings[0]}."
    replay.end(fault or "Nothing keeps the loop alive, so run() returns.")
    node = next((each.trace for each in corpus.recorded() if each.script == scenario), None)
    return "loop.html.j2", {
        "replay": replay,
        "listing": list(loop.listing(scenario.ops)),
        "before_the_loop": loop.BEFORE_THE_LOOP,
        "phases": loop.PHASES,
        "seen_phases": loop.SEEN_PHASES,
        "queues": loop.QUEUES,
        "node": node,
        "difference": None if node is None else first_difference(replay.ids, node),
        "fault": fault,
    }


def _of_server(lab: Lab, word: str, source: Source) -> Page | NotBuilt:
    models = {model.name: model for check in lab.checks for model in check.models}
    if not (model := models.get(word or lab.models[0])):
        raise UsageError(f"lab {lab.number}'s models are: {', '.join(models)}.")
    machine.require_tracing()
    require(model.needs)
    program = build(lab, ["server"], source)["server"]
    if isinstance(program, NotBuilt):
        return program
    with Rig(program, model, seed=0) as rig:
        timeline = Timeline(rig)
    fault = _in_words(timeline.fault) if timeline.fault else ""
    return "server.html.j2", {"timeline": timeline, "model": model.name, "fault": fault}


def _in_words(diagnosis: Diagnosis) -> str:
    if diagnosis.gap:
        return gap_sentence(diagnosis.gap)
    return printable(" ".join([*diagnosis.server, text_of(diagnosis.likely)]).strip())
