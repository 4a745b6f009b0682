"""Declares a lab whose programs are for Windows. MinGW builds them, with the options in .bazelrc."""

load("@windows//:tools.bzl", "ENVIRONMENT", "IS_INSTALLED", "MINGW", "WINE")
load(":cpp_files.bzl", "HEADERS", "SOURCES")
load(":lab.bzl", "checks_test", "lab_headers", "lab_sources")

_COMPILER = MINGW + "/bin/x86_64-w64-mingw32-g++"
_COMPILING = ["-Wno-error=changes-meaning", "-iquote", "."]

# One file that needs no DLL but Windows's own, at the addresses that its debug information has.
_LINKING = ["-static", "-Wl,--disable-dynamicbase", "-lws2_32", "-lmswsock", "-lntdll"]

def _run(ctx, mnemonic, arguments, inputs, outputs):
    # autograder/build/recipe.py reads these actions as it does those of Bazel's own C++ rules.
    ctx.actions.run(
        mnemonic = mnemonic,
        progress_message = "%s %s" % (("Compiling", inputs[0].path) if mnemonic == "CppCompile" else ("Linking", outputs[0].basename)),
        executable = _COMPILER,
        arguments = arguments,
        inputs = inputs,
        outputs = outputs,
        env = {"PATH": "/usr/bin:/bin", "PWD": "/proc/self/cwd"},
    )

def _compile(ctx):
    """Returns the objects of the target and of its `deps`, and what a source may include."""

    # Debian's rules_cc is too old to export CcInfo and cc_common, so these are Bazel's own.
    # buildifier: disable=native-cc-info
    contexts = [each[CcInfo].compilation_context for each in ctx.attr.deps]
    headers = depset(ctx.files.hdrs, transitive = [each.headers for each in contexts])
    options = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + _COMPILING + ["-I" + ctx.label.package]
    objects = []
    for source in ctx.files.srcs:
        stem = "_objs/%s/%s" % (ctx.label.name, source.basename.rpartition(".")[0])
        made, listed = ctx.actions.declare_file(stem + ".o"), ctx.actions.declare_file(stem + ".d")
        arguments = options + ["-MD", "-MF", listed.path, "-c", source.path, "-o", made.path]
        _run(ctx, "CppCompile", arguments, [source] + headers.to_list(), [made, listed])
        objects.append(made)

    # buildifier: disable=native-cc-common
    context = cc_common.create_compilation_context(headers = headers)

    # buildifier: disable=native-cc-info
    return depset(objects + ctx.files.deps).to_list(), CcInfo(compilation_context = context)

def _library(ctx):
    objects, info = _compile(ctx)
    return [DefaultInfo(files = depset(objects)), info]

def _program(ctx):
    objects, info = _compile(ctx)
    program = ctx.actions.declare_file(ctx.label.name.removeprefix("plain_") + ".exe")
    _run(ctx, "CppLink", ["-o", program.path] + [each.path for each in objects] + _LINKING, objects, [program])
    return [DefaultInfo(executable = program), info]

_ATTRS = {"deps": attr.label_list(), "hdrs": attr.label_list(allow_files = True), "srcs": attr.label_list(allow_files = True)}

_windows_library = rule(implementation = _library, attrs = _ATTRS, fragments = ["cpp"])
windows_program = rule(implementation = _program, attrs = _ATTRS, fragments = ["cpp"], executable = True)

def windows_library(name, **kwargs):
    """Objects that are linked whole. `//...` leaves it out, since MinGW may not be installed."""
    _windows_library(name = name, tags = ["manual"], visibility = ["//visibility:public"], **kwargs)

def windows_lab(name, programs, given = []):
    """Declares the programs and :checks for the lab in this folder, as lab() does.

    Args:
      name: The library made of every source here but server.cc.
      programs: What the checks run, as lab.toml names them.
      given: Programs whose source is the lab's given/NAME.cc, and not the student's.
    """
    tree, folder = native.package_name().split("/")
    ours = "//labs/%s:" % folder
    if tree == "labs":
        files = {"manifest": native.glob(["lab.toml", "checks.py", "given/*.cc"])}
        files |= {program + "_source": ["given/%s.cc" % program] for program in given}
        for group, sources in files.items():
            native.filegroup(name = group, srcs = sources, visibility = ["//visibility:public"])

    windows_library(name = name, srcs = lab_sources(), hdrs = lab_headers(), deps = ["//labs/common:windows"])
    for program in programs:
        source = ours + program + "_source" if program in given else program + ".cc"
        windows_program(name = "plain_" + program, srcs = [source], deps = [name, "//labs/common:wine"], tags = ["manual"])

    needed = {":plain_" + program: program for program in programs if IS_INSTALLED}
    checks_test(
        name = "checks",
        timeout = "long",
        data = [ours + "manifest"] + native.glob(["*" + each for each in SOURCES + HEADERS], allow_empty = True),
        environment = ENVIRONMENT,
        programs = select({"//conditions:default": needed, "@progress//:%s_untouched" % folder: {}}) if tree == "labs" else needed,
        # `bazel test //labs/...` then says SKIPPED.
        target_compatible_with = [] if WINE else ["@windows//:wine_which_lab_doctor_explains"],
    )
