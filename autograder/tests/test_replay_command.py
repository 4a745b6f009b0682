"""A failure that exploring finds is short, and a student can take its steps again."""

from autograder.tests.workspace import solved

CONNECTION = "labs/02_nonblocking/connection.cc"


def test_steps_of_a_failure_are_replayed_until_it_is_fixed(workspace, tmp_path):
    files = solved("02")
    right, wrong = b"failed_ || (saw_end_ && owed_.empty())", b"saw_end_ ? owed_.empty() : failed_"
    with workspace.changed({**files, CONNECTION: files[CONNECTION].replace(right, wrong)}):
        graded = workspace.check("02", only=["connection_io", "connection_end"])
        again = workspace.lab("replay", "02")
    assert graded.having("failed") == {"connection_end"}
    assert "To take them again: ./lab replay 02" in graded.text
    steps = (workspace.root / ".lab/steps/02_nonblocking.txt").read_text().splitlines()
    assert steps[0] == "model Connection connection_io connection_end"
    assert len(steps) <= 8
    assert again.returncode == 1
    assert "finished() is false, and should be true" in " ".join(again.stdout.split())

    pasted = tmp_path / "from feedback.txt"
    pasted.write_text("".join(f"      {line}  # why\r\n" for line in steps), encoding="utf-8-sig")
    mistyped = tmp_path / "mistyped.txt"
    mistyped.write_text("model Connection\nrecieve\n")
    with workspace.changed(files):
        fixed = workspace.lab("replay", "02", pasted)
        refused = workspace.lab("replay", "02", mistyped)
    assert (fixed.returncode, fixed.stdout) == (0, "These steps pass. Next: ./lab check 02\n")
    assert refused.returncode == 2
    assert "`recieve` is not a step" in refused.stderr
