"""Says what is wrong with a key of the policy, and where that key belongs."""

from pydantic_core import ErrorDetails

from autograder.classroom.rules.policy import Adjustment, Columns, Policy, Table, Terms
from autograder.classroom.rules.term_policy import LabTable, StudentTable, TermPolicy

_BY_NAME: dict[tuple[type[Table], str], type[Table]] = {
    (Policy, "students"): Terms,
    (TermPolicy, "students"): StudentTable,
    (TermPolicy, "labs"): LabTable,
    (StudentTable, "labs"): Terms,
}


def explained(error: ErrorDetails, model: type[Table]) -> str:
    top = TermPolicy if model is TermPolicy else Policy
    table, where, path = _located([e for e in error["loc"] if isinstance(e, str)], top)
    subject = f"{where} {'.'.join(path)}".strip()
    if path[:1] == ["adjustments"] and len(error["loc"]) > 3 and table is Terms:
        table = Adjustment
    match error["type"]:
        case "missing" | "model_type" if table is Adjustment:
            return f'{where} adjustments should be like [{{ points = -5, reason = "Why." }}].'
        case "extra_forbidden":
            keys = f"is unknown. The keys are {', '.join(table.model_fields)}."
            return f"{subject} {_misplaced(path[-1], table, top, where) or keys}"
        case "dict_type" | "model_type":
            example = "labs.05" if "labs" in error["loc"][:1] else 'students."an id"'
            return f"{subject} should be a table, such as [{example}]."
        case "value_error":
            return f"{subject}{':' * bool(path)} {error['ctx']['error']}".strip()
        case _:
            return f"{subject}: {error['msg']}, not {error['input']!r}."


def _located(path: list[str], table: type[Table]) -> tuple[type[Table], str, list[str]]:
    """The innermost table on the path, its heading, and the rest of the path."""
    heading = []
    while len(path) > 1 and (table, path[0]) in _BY_NAME:
        key, name, *path = path
        table = _BY_NAME[table, key]
        heading += [key, f'"{name}"' if key == "students" else name]
    if len(path) > 1 and path[0] == "columns":
        table, heading, path = Columns, [*heading, "columns"], path[1:]
    return table, f"[{'.'.join(heading)}]" * bool(heading), path


def _misplaced(key: str, table: type[Table], top: type[Table], where: str) -> str:
    if table is StudentTable and key in Terms.model_fields:
        return f"is for one lab. It goes under a heading such as {where[:-1]}.labs.05]."
    if table is Terms and top is TermPolicy and key in StudentTable.model_fields:
        return f"is for the whole term. It goes under {where.rpartition('.labs.')[0]}]."
    if where and key in top.model_fields:
        return "is for the whole class. It goes at the top, above every [table]."
    if top is TermPolicy and key in LabTable.model_fields:
        return "is for one lab. In a term's policy, it goes under a heading such as [labs.05]."
    return ""
