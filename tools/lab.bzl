"""The macros that declare a lab. //labs/NN and //reference/NN get the same targets from them."""

load("@course_env//:paths.bzl", "PROCESSOR", "PYTHON")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":cpp_files.bzl", "HEADERS", "SOURCES")
load(":sanitizers.bzl", "SANITIZER_OPTIONS", "TEST_OPTIONS", "variant")
load(":test_files.bzl", "each_test_file")

# A member named after a type that its class has already used is harmless, so it costs no points.
_LENIENT = ["-Wno-error=changes-meaning"]

# A precompiled header: see docs/architecture.md.
_QUICKLY = select({"//conditions:default": ["-wrapper", "/bin/bash,labs/common/building/compile.sh"], "//tools:bench": []})
_FOR_QUICKLY = select({"//conditions:default": ["//labs/common:building"], "//tools:bench": []})

def course_library(name, copts = [], deps = [], **kwargs):
    """A cc_library that follows --config=asan and --config=tsan, and makes no shared library."""
    cc_library(name = name, copts = _QUICKLY + SANITIZER_OPTIONS + copts, deps = deps + _FOR_QUICKLY, linkstatic = True, visibility = ["//visibility:public"], **kwargs)

# Debian's rules_cc is too old to export CcInfo and cc_common, so these are Bazel's own.
def _include_folder(ctx):
    # buildifier: disable=native-cc-info
    # buildifier: disable=native-cc-common
    return [CcInfo(compilation_context = cc_common.create_compilation_context(includes = depset([ctx.label.package + ctx.attr.below])))]

include_folder = rule(
    doc = """Gives whatever depends on it -I for this folder.

    cc_library's own `includes` gives -isystem, and the compiler hides warnings in system headers.
    """,
    implementation = _include_folder,
    attrs = {"below": attr.string()},
)

def _checks_test(ctx):
    command = [PYTHON, "-I", "-B", "-X", "utf8", ctx.file._launch.short_path, "autograder.runner.bazel_test"]
    command.append(ctx.label.package)
    command += ["%s=%s" % (role, program[DefaultInfo].files_to_run.executable.short_path) for program, role in ctx.attr.programs.items()]
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\nexec '%s'\n" % "' '".join(command), is_executable = True)
    files = ctx.files.programs + ctx.files.data + ctx.files._autograder + [ctx.file._launch]
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(files)), RunEnvironmentInfo(ctx.attr.environment)]

checks_test = rule(
    doc = "Runs the checks in a lab.toml, as `./lab check` does. With no programs, it says that the lab is not started.",
    implementation = _checks_test,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "environment": attr.string_dict(),
        "programs": attr.label_keyed_string_dict(),
        "_autograder": attr.label(default = "//:autograder"),
        "_launch": attr.label(default = "//tools:launch.py", allow_single_file = True),
    },
    test = True,
)

def _program(rule, name, srcs, deps, copts = [], linkopts = [], grading = [], **kwargs):
    """Declares :NAME, which follows --config, and :plain_NAME, :sanitized_NAME and :tsan_NAME."""
    graders_half = select({"//conditions:default": ["//labs/common:" + each for each in ["later", "roomy", "stacks"] + grading], "//tools:bench": []})
    linking = {"deps": deps + graders_half, "linkopts": linkopts + SANITIZER_OPTIONS}
    rule(name = name, srcs = srcs, copts = _LENIENT + _QUICKLY + SANITIZER_OPTIONS + copts, **(linking | kwargs))
    for kind in ("plain", "sanitized", "tsan"):
        variant(name = "%s_%s" % (kind, name), program = name, kind = kind, tags = ["manual"], testonly = rule == cc_test)
        if rule == cc_test:
            each_test_file(name = "%s_%s_files" % (kind, name), program = name, kind = kind, tags = ["manual"], testonly = True, **linking)

def _cpp(suffixes, folder = ""):
    return native.glob([folder + "*" + suffix for suffix in suffixes], allow_empty = True)

def lab_sources(folder = ""):
    """Less server.cc, which is a program. Of echo.cc and echo.cpp, only the first is built.

    Args:
      folder: One below the package, with its slash.

    Returns:
      A value for `srcs`.
    """
    by_stem = {}
    for name in sorted(_cpp(SOURCES, folder)):
        by_stem.setdefault(name.rpartition(".")[0], name)
    return _or_outline([by_stem[stem] for stem in by_stem if stem != "server"], folder + "EACH.cc")

def lab_headers(folder = ""):
    return _or_outline(_cpp(HEADERS, folder), folder + "EACH.h")

def _or_outline(files, made_up):
    """Under --config=outline, one made-up file stands for all the files."""
    return select({"//conditions:default": files, "//tools:outline": [made_up]})

def _borrowed(folder, deps):
    """What a later lab links under --config=on-reference. A student edition has it compiled."""
    headers = native.glob([".compiled/*.h"], allow_empty = True)
    if not headers:
        actual = select({"//conditions:default": ":parts", "//tools:on_reference": "//reference/%s:parts" % folder})
        native.alias(name = "borrowed", actual = actual, visibility = ["//visibility:public"])
        return
    variants = {"//conditions:default": "plain", "//tools:asan": "asan", "//tools:tsan": "tsan"}
    include_folder(name = "compiled_folder", below = "/.compiled")
    course_library(
        name = "borrowed",
        srcs = select({condition: native.glob([".compiled/%s-%s.a" % (PROCESSOR, each)], allow_empty = True) for condition, each in variants.items()}),
        hdrs = headers,
        deps = [":compiled_folder"] + deps,
    )

def _label_of(program):
    return ":" + (program if program.startswith(("sanitized_", "tsan_")) or program == "unit_test" else "plain_" + program)

def lab(name, uses = [], given = [], programs = ["sanitized_server", "server", "unit_test"], wrap = [], libraries = [], protocols = [], grading = [], optional = []):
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
      optional: The given programs of an optional task. `//labs/...` leaves them out.
    """
    tree, folder = native.package_name().split("/")
    ours = "//labs/%s:" % folder
    common = ["//labs/common"] + ["//labs/common:" + each for each in protocols] + ["@course_env//:" + each for each in libraries]
    borrowed = ["//labs/%s:borrowed" % earlier for earlier in uses]
    if tree == "labs":
        _borrowed(folder, common + borrowed)
        course_library(name = "given", hdrs = lab_headers("given/"))
        files = {
            "manifest": native.glob(["lab.toml", "checks.py", "scenarios/graded.toml", "given/*.cc"], allow_empty = True) + ["//labs/%s:manifest" % earlier for earlier in uses],
            "unit_test_sources": lab_sources("tests/") + lab_headers("tests/"),
        } | {program + "_source": ["given/%s.cc" % program] for program in given}
        for group, sources in files.items():
            native.filegroup(name = group, srcs = sources, visibility = ["//visibility:public"])

    include_folder(name = "include_folder")
    course_library(
        name = name,
        srcs = lab_sources(),
        hdrs = lab_headers(),
        copts = _LENIENT,
        deps = [":include_folder"] + common + select({
            "//conditions:default": ["//%s/%s:parts" % (tree, earlier) for earlier in uses],
            "//tools:on_reference": borrowed,
        }),
    )
    sources = {"server": "server.cc"} if "server" in programs else {}
    sources |= {program: ours + program + "_source" for program in given}
    for program, source in sources.items():
        _program(cc_binary, program, [source], [name, ours + "given"], grading = grading, tags = ["manual"] if program in optional else [])
    _program(
        cc_test,
        "unit_test",
        [ours + "unit_test_sources"],
        ["//labs/common:testing", name, ours + "given"],
        copts = TEST_OPTIONS,
        linkopts = ["-Wl,--wrap=" + function for function in wrap],
        size = "small",
        # Where :checks runs these tests with sanitizers, //labs/... does not build them again without.
        tags = [] if "unit_test" in programs else ["manual"],
    )
    needed = {_label_of(program): program for program in programs}
    checks_test(
        name = "checks",
        timeout = "long",
        data = [ours + "manifest"] + _cpp(SOURCES + HEADERS),  # The seed comes from the sources.
        programs = select({"//conditions:default": needed, "@progress//:%s_untouched" % folder: {}}) if tree == "labs" else needed,
    )
