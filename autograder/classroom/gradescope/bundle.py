"""`./lab gradescope`: the zip to upload. It holds the reference, so it is not for students."""

import io
import zipfile
from pathlib import Path

from autograder.classroom.marking.kit import load_kit
from autograder.course import MODELS, ROOT, Lab, with_earlier
from autograder.errors import UsageError, naming_the_file
from autograder.extras import installed
from autograder.staff.release import matching
from autograder.wording import printable, wrap

_HERE = Path(__file__).parent
_COURSE = [".bazelrc", "LICENSE", "environment.yml", "lab", "tools/launch.py", "tools/setup.sh"]
_COURSE += ["tools/rules_python_stub/WORKSPACE", "autograder/**/*.py", "labs/common/**/*"]
_COURSE += ["labs/*/lab.toml", "labs/*/checks.py", "labs/*/scenarios/graded.toml"]


def bundle(lab: Lab, out: Path | None) -> int:
    out = out or Path(f"gradescope-{lab.name}.zip")
    if out.suffix.lower() != ".zip":
        raise UsageError(f"--out must end in .zip, and {out} does not.")
    points = load_kit(lab).lab.max_score
    ours = [f"{lab.package()}/{folder}/*" for folder in ("given", "tests")]
    ours.append(f"{lab.package(reference=True)}/hidden/*")
    ours += [f"{e.package(reference=True)}/{name}" for e in with_earlier(lab) for name in e.files]
    files = {
        f"course/{path.relative_to(ROOT)}": path
        for path in sorted(matching(ROOT, [*_COURSE, *ours]))
        if path.is_file() and not path.is_relative_to(ROOT / "autograder" / "tests")
    }
    files |= {name: _HERE / name for name in ("setup.sh", "run_autograder")}
    files["bin/micromamba"] = installed("gradescope") / "bin/micromamba"  # The image has no conda.
    packed = io.BytesIO()
    with naming_the_file():
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("lab-name", lab.name)
            for name, path in files.items():
                archive.write(path, name)
        with out.open("xb") as file:
            file.write(packed.getvalue())
    print(printable(f"Wrote {out}"))
    advice = f"Upload it as the autograder of an assignment worth {points} points."
    print(*wrap(f"{advice} It holds the reference, so keep it from students."), sep="\n")
    if any("io_uring" in MODELS[name].needs for name in lab.models):
        warning = "This lab needs io_uring, which Gradescope's containers are not known to allow."
        print(*wrap(f"{warning} Try the reference there before you rely on it."), sep="\n")
    return 0
