"""Builds one program with and without sanitizers in a single Bazel command."""

_FLAG = "//tools:sanitizer"

SANITIZER_OPTIONS = select({
    "//conditions:default": [],
    "//tools:asan": [
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        # This one check opens a pipe, and so misreports a server that is out of descriptors.
        "-fno-sanitize=vptr",
        "-O0",  # Optimising instrumented code is slow.
    ],
    "//tools:tsan": ["-fsanitize=thread", "-O0"],
})

# Each makes test code much quicker to compile.
TEST_OPTIONS = ["-O0"] + select({"//conditions:default": [], "//tools:asan": ["-fno-sanitize=undefined"]})

sanitizer_flag = rule(
    implementation = lambda ctx: [],
    build_setting = config.string(flag = True),
)

def _choose_sanitizer(settings, attr):
    if attr.kind == "plain":
        return {_FLAG: "none"}
    return {_FLAG: "tsan" if "tsan" in (attr.kind, settings[_FLAG]) else "asan"}

choose_sanitizer = transition(implementation = _choose_sanitizer, inputs = [_FLAG], outputs = [_FLAG])

def _variant(ctx):
    # In a folder of its own, so that `ps` shows the program's real name.
    link = ctx.actions.declare_file("%s.dir/%s" % (ctx.label.name, ctx.executable.program.basename))
    ctx.actions.symlink(output = link, target_file = ctx.executable.program, is_executable = True)
    return [DefaultInfo(executable = link)]

variant = rule(
    doc = """A program that is plain whatever the config, as counting its work needs; or has TSan; or is
    sanitized: with TSan under --config=tsan, and otherwise with ASan and UBSan.""",
    implementation = _variant,
    attrs = {
        "kind": attr.string(values = ["plain", "sanitized", "tsan"]),
        "program": attr.label(executable = True, cfg = choose_sanitizer),
    },
    executable = True,
)
