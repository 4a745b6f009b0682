"""The macros that declare a lab. //labs/NN and //reference/NN get the same targets from them."""

load("@course_env//:paths.bzl", "PYTHON")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":sanitizers.bzl", "SANITIZER_OPTIONS", "variant")

# A member named after a type that its class has already used is harmless, so it costs no points.
_LENIENT = ["-Wno-error=changes-meaning"]

def course_library(name, copts = [], **kwargs):
    """A cc_library that follows --config=asan and --config=tsan, and makes no shared library."""
    cc_library(name = name, copts = copts + SANITIZER_OPTIONS, linkstatic = True, visibility = ["//visibility:public"], **kwargs)

# Debian's rules_cc is too old to export CcInfo and cc_common, so these are Bazel's own.
def _include_folder(ctx):
    # buildifier: disable=native-cc-info
    # buildifier: disable=native-cc-common
    return [CcInfo(compilation_context = cc_common.create_compilation_context(includes = depset([ctx.label.package])))]

include_folder = rule(
    doc = """Gives whatever depends on it -I for this folder.

    cc_library's own `includes` gives -isystem, and the compiler hides warnings in system headers.
    """,
    implementation = _include_folder,
)

def _checks_test(ctx):
    command = [PYTHON, "-I", "-B", "-X", "utf8", ctx.file._launch.short_path, "autograder.runner.bazel_test"]
    command.append(ctx.label.package)
    command += ["%s=%s" % (role, program[DefaultInfo].files_to_run.executable.short_path) for program, role in ctx.attr.programs.items()]
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\nexec '%s'\n" % "' '".join(command), is_executable = True)
    files = ctx.files.programs + ctx.files.data + ctx.files._autograder + [ctx.file._launch]
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(files))]

checks_test = rule(
    doc = "Runs the checks in a lab.toml, as `./lab check` does.",
    implementation = _checks_test,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "programs": attr.label_keyed_string_dict(),
        "_autograder": attr.label(default = "//:autograder"),
        "_launch": attr.label(default = "//tools:launch.py", allow_single_file = True),
    },
    test = True,
)

def _program(rule, name, srcs, deps, copts = [], linkopts = [], grading = [], **kwargs):
    """Declares :NAME, which follows --config, and :plain_NAME, :sanitized_NAME and :tsan_NAME."""
    graders_half = select({"//conditions:default": ["//labs/common:" + each for each in ["later", "roomy", "stacks"] + grading], "//tools:bench": []})
    rule(name = name, srcs = srcs, deps = deps + graders_half, copts = _LENIENT + SANITIZER_OPTIONS + copts, linkopts = linkopts + SANITIZER_OPTIONS, **kwargs)
    for kind in ("plain", "sanitized", "tsan"):
        variant(name = "%s_%s" % (kind, name), program = name, kind = kind, tags = ["manual"], testonly = rule == cc_test)

def _each(*patterns, **kwargs):
    """A glob. Under --config=outline, one made-up file, EACH.cc or EACH.h, stands for its files."""
    return select({
        "//conditions:default": native.glob(list(patterns), allow_empty = True, **kwargs),
        "//tools:outline": [each.replace("*", "EACH") for each in patterns],
    })

def _label_of(program):
    return ":" + (program if program.startswith(("sanitized_", "tsan_")) or program == "unit_test" else "plain_" + program)

def lab(name, uses = [], given = [], programs = ["sanitized_server", "server", "unit_test"], wrap = [], libraries = [], protocols = [], grading = []):
    """Declares the programs, :unit_test and :checks for the lab in this folder.

    Args:
      name: The library made of every source here but server.cc.
      uses: Earlier labs whose libraries this one links. They come from the same tree, so a
        student's lab builds on the student's earlier work, except under --config=on-reference.
      given: Programs whose source is the lab's given/NAME.cc, and not the student's.
      programs: What the checks run, as lab.toml names them.
      wrap: Functions that the unit tests stand in front of, with the linker's --wrap.
      libraries: Those of tools/environment.bzl that it links.
      protocols: The folders of labs/common that it links.
      grading: The parts of labs/common/grading that its programs have, besides those that all have.
    """
    tree, folder = native.package_name().split("/")
    ours = "//labs/%s:" % folder
    if tree == "labs":
        course_library(name = "given", hdrs = _each("given/*.h"))
        files = {
            "manifest": native.glob(["lab.toml", "checks.py", "scenarios/graded.toml", "given/*.cc"], allow_empty = True) + ["//labs/%s:manifest" % earlier for earlier in uses],
            "unit_test_sources": _each("tests/*.cc", "tests/*.h"),
        } | {program + "_source": ["given/%s.cc" % program] for program in given}
        for group, sources in files.items():
            native.filegroup(name = group, srcs = sources, visibility = ["//visibility:public"])

    include_folder(name = "include_folder")
    course_library(
        name = name,
        srcs = _each("*.cc", exclude = ["server.cc"]),
        hdrs = _each("*.h"),
        copts = _LENIENT,
        deps = [":include_folder", "//labs/common"] + ["//labs/common:" + each for each in protocols] + ["@course_env//:" + each for each in libraries] + select({
            "//conditions:default": ["//%s/%s:parts" % (tree, earlier) for earlier in uses],
            "//tools:on_reference": ["//reference/%s:parts" % earlier for earlier in uses],
        }),
    )
    sources = {"server": "server.cc"} if "server" in programs else {}
    sources |= {program: ours + program + "_source" for program in given}
    for program, source in sources.items():
        _program(cc_binary, program, [source], [name, ours + "given"], grading = grading)
    _program(
        cc_test,
        "unit_test",
        [ours + "unit_test_sources"],
        ["//labs/common:testing", name, ours + "given"],
        copts = ["-O0", "-fno-sanitize=undefined"],  # Each makes them much quicker to compile.
        linkopts = ["-Wl,--wrap=" + function for function in wrap],
        size = "small",
    )
    checks_test(
        name = "checks",
        timeout = "long",
        data = [ours + "manifest"] + native.glob(["*.cc", "*.h"]),  # The seed comes from the sources.
        programs = {_label_of(program): program for program in programs},
    )
