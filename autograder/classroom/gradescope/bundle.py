"""`./lab gradescope`: the zip to upload. It holds the reference, so it is not for students."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder.build import action_graph
from autograder.classroom.gradescope import results
from autograder.classroom.marking.snapshot import Snapshot, take_snapshot
from autograder.course.editions import for_gradescope, matching
from autograder.course.questions import key_of
from autograder.errors import UsageError, naming_the_file
from autograder.model.io_models import MODELS
from autograder.model.lab import Lab
from autograder.model.text import printable, wrap
from autograder.paths import ROOT
from autograder.system.extras import installed_for_x86

_HERE = Path(__file__).parent


def bundle(lab: Lab, out: Path | None, minutes: int, *, allow_network: bool) -> int:
    out = out or Path(f"gradescope-{lab.name}.zip")
    if out.suffix.lower() != ".zip":
        raise UsageError(f"--out must end in .zip, and {out} does not.")
    snapshot = take_snapshot(lab)
    files = {
        f"course/{path.relative_to(ROOT)}": path
        for path in sorted(matching(ROOT, for_gradescope(lab)))
        if path.is_file()
    }
    files |= {name: _HERE / name for name in ("setup.sh", "run_autograder")}
    files[f"course/{action_graph.BUNDLED.name}"] = action_graph.stored()
    # Gradescope's image is for x86-64, and has no conda.
    files["bin/micromamba"] = installed_for_x86("gradescope") / "bin/micromamba"
    arguments = [lab.name, f"--timeout={minutes}", *["--allow-network"] * allow_network]
    packed = io.BytesIO()
    with naming_the_file():
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("arguments", "\n".join(arguments))
            if lab.is_for_windows:
                archive.writestr("needs-wine", "")
            archive.writestr("unfinished.json", results.as_json(results.unfinished()))
            for name, path in files.items():
                archive.write(path, name)
        with out.open("xb") as file:
            file.write(packed.getvalue())
    print(printable(f"Wrote {out}"))
    for paragraph in _advice(snapshot, minutes, allow_network=allow_network):
        print("", *wrap(paragraph), sep="\n")
    return 0


def _advice(snapshot: Snapshot, minutes: int, *, allow_network: bool) -> Iterator[str]:
    points = snapshot.lab.max_score
    yield (
        f"Upload it as the autograder of an assignment worth {points} points, with a "
        f"timeout of {minutes} min (for another, give --timeout). It holds the reference, so keep "
        "it from students."
    )
    if allow_network:
        yield (
            "Gradescope's container has an open network. Unless the container lets the grader "
            "shut that out, students' code can reach it, and can send out what it sees of the "
            "checks."
        )
    else:
        yield (
            "Gradescope's container has an open network, and may not let the grader shut that "
            "out. Then this bundle grades nobody. Try it with Test Autograder before students "
            "do. If it refuses, and you accept that their code can reach the network, build it "
            "again with --allow-network."
        )
    if key_of(snapshot.lab).questions:
        yield "It grades only the code. To mark written answers, give an export to ./lab grade."
    if snapshot.hidden:
        yield (
            "This lab has hidden checks, so Gradescope will hide the total from students until "
            "you publish the grades. They will still see each of the other checks."
        )
    if any("io_uring" in MODELS[name].needs for name in snapshot.lab.models):
        yield (
            "This lab needs io_uring, which Gradescope's containers are not known to allow. Try "
            "the reference there before you rely on it."
        )
    if snapshot.lab.is_for_windows:
        yield (
            "This lab needs Wine, so the bundle installs the one that the image's apt has. Choose "
            "the newest base image, and try the reference there before you rely on it."
        )
