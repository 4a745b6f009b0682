"""Runs one check on built programs."""

import traceback
from dataclasses import replace
from itertools import product
from pathlib import Path

from autograder.checks.sanitizers import saw_too_little, with_too_little_seen
from autograder.course import hidden
from autograder.errors import Failure, Unavailable
from autograder.model.lab import COUNTER, Check
from autograder.model.results import STATED_CAUSE, CheckResult, NotBuilt, Programs, Status, Table
from autograder.rig import postmortem
from autograder.rig.diagnosis import diagnose
from autograder.rig.driver import Diagnosed, Driver
from autograder.rig.rig import Rig
from autograder.rig.server import Ended
from autograder.runner import unit_tests
from autograder.scenarios import Scenario
from autograder.system import probes


def run_check(check: Check, programs: Programs, seed: int) -> CheckResult:
    try:
        return _run(check, programs, seed)
    except Exception as error:  # noqa: BLE001 - the grader's fault must not become a zero
        return result_of_error(check, error)


def result_of_error(check: Check, error: Exception) -> CheckResult:
    if isinstance(error, Diagnosed):
        return CheckResult(check, Status.FAILED, error.diagnosis)
    if isinstance(error, Unavailable):
        return CheckResult(check, Status.UNAVAILABLE, remark=str(error))
    if place := hidden.place_of(error):
        remark = f"The hidden check broke at {place}: {type(error).__name__}: {error}"
        return CheckResult(check, Status.ERROR, remark=remark)
    where = traceback.extract_tb(error.__traceback__)[-1]
    remark = (
        f"The grader broke, which is not your fault: {type(error).__name__}: {error} "
        f"({Path(where.filename).name}:{where.lineno}). Please tell your instructor."
    )
    return CheckResult(check, Status.ERROR, remark=remark)


def _run(check: Check, programs: Programs, seed: int) -> CheckResult:
    result = _run_on(check, programs[check.program], seed)
    if check.cost and result.status is Status.PASSED:
        counting = replace(check, program=COUNTER, scenarios=(check.cost,))
        return replace(_run_on(counting, programs[COUNTER], seed), check=check)
    return result


def _run_on(check: Check, program: Path | NotBuilt, seed: int) -> CheckResult:
    if isinstance(program, NotBuilt):
        if program.partial and check.id in program.partial_for:
            result = _run_on(check, program.partial, seed)
            if result.status is Status.PASSED:
                return result
        return CheckResult(check, Status.FAILED, remark=program.message, did_not_build=True)
    try:
        probes.require(need for model in check.models for need in model.needs)
        if check.is_unit_test:
            diagnosis = unit_tests.run_suite(Driver(program, seed), check.id, STATED_CAUSE)
            return CheckResult(check, Status.FAILED if diagnosis else Status.PASSED, diagnosis)
        if not check.has_clients:
            return _drive(check, Driver(program, seed))
        return _serve(check, program, seed)
    except Unavailable as reason:
        return CheckResult(check, Status.UNAVAILABLE, remark=str(reason))


def _drive(check: Check, driver: Driver) -> CheckResult:
    try:
        for scenario in check.scenarios:
            scenario.run(driver)
    except Diagnosed as failure:
        tables = [table for table in driver.tables if table.rows]
        return CheckResult(check, Status.FAILED, failure.diagnosis, tables=tables)
    return CheckResult(check, Status.PASSED, tables=driver.tables)


def _serve(check: Check, program: Path, seed: int) -> CheckResult:
    tables: list[Table] = []
    cut_short: list[CheckResult] = []
    runs = list(product(check.models, check.scenarios))
    for model, scenario in runs:
        rig = Rig(program, model, seed, STATED_CAUSE if check.likely else "")
        result = _play(check, scenario, rig)
        tables += result.tables
        if not (diagnosis := result.diagnosis):
            continue
        result = replace(result, tables=tables, scenario=scenario.name)
        if check.program != "sanitized_server" or not rig.has_echoed or diagnosis.certain:
            return result
        cut_short.append(result)
        if saw_too_little(len(cut_short), len(runs)):
            first = cut_short[0]
            assert first.diagnosis
            names = [each.scenario for each in cut_short]
            return replace(first, diagnosis=with_too_little_seen(first.diagnosis, names))
    return CheckResult(check, Status.PASSED, tables=tables)


def _play(check: Check, scenario: Scenario, rig: Rig) -> CheckResult:
    with rig:
        judging_the_model = check.gate
        try:
            scenario.run(rig)
            judging_the_model = False
            rig.server.expect_alive()
            if postmortem.examine(rig.server.process).conclusive:
                raise Failure("It was served, but the server reported a fault.")
        except Failure as failure:
            diagnosis = diagnose(rig, failure)
            diagnosis = replace(diagnosis, no_first_echo=rig.no_first_echo)
            caps = failure.caps
            if caps is None:
                caps = judging_the_model and not isinstance(failure, Ended)
            # A task that is not written yet says nothing about the model.
            wrong_model = caps and not diagnosis.gap
            tables = [table for table in rig.tables if table.rows]
            return CheckResult(
                check, Status.FAILED, diagnosis, "", tables, wrong_model, seeded=rig.drew_lots
            )
        return CheckResult(check, Status.PASSED, tables=rig.tables)
