"""Shows Bazel the parts of the conda environment that the labs use."""

_BUILD = """\
load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "doctest",
    hdrs = ["include/doctest/doctest.h"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)

# The environment's compiler finds the library there, and has the program look there when it runs.
cc_library(
    name = "uring",
    hdrs = glob(["include/liburing.h", "include/liburing/**/*.h"]),
    includes = ["include"],
    linkopts = ["-luring"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "crypto",
    includes = ["include"],
    linkopts = ["-lcrypto"],
    visibility = ["//visibility:public"],
)
"""

def _course_environment(ctx):
    prefix = ctx.getenv("LAB_ENV")
    if not prefix:
        fail("Use the course's own Bazel: run `./lab bazel ...`, or `./lab shell` first.")
    for headers in ("include/doctest", "include/liburing", "include/liburing.h"):
        ctx.symlink(prefix + "/" + headers, headers)
    ctx.file("BUILD", _BUILD)
    processor = ctx.execute(["uname", "-m"]).stdout.strip()
    ctx.file("paths.bzl", "PYTHON = %r\nPROCESSOR = %r\n" % (prefix + "/bin/python", processor))

course_environment = repository_rule(implementation = _course_environment)

_NO_WINE = """\
constraint_setting(name = "lack")

constraint_value(
    name = "wine_which_lab_doctor_explains",
    constraint_setting = ":lack",
    visibility = ["//visibility:public"],
)
"""

def _windows_tools(ctx):
    found = {name: ctx.getenv(name, "") for name in ("LAB_MINGW", "LAB_WINE")}
    stamp = ctx.path(found["LAB_MINGW"] + "/.complete")
    ctx.watch(stamp)
    values = {"ENVIRONMENT": found, "IS_INSTALLED": stamp.exists, "MINGW": found["LAB_MINGW"], "WINE": found["LAB_WINE"]}
    ctx.file("tools.bzl", "".join(["%s = %r\n" % each for each in values.items()]))
    ctx.file("BUILD", _NO_WINE)

windows_tools = repository_rule(
    doc = "Says where tools/setup.sh found Wine, and whether MinGW is installed. It installs nothing.",
    implementation = _windows_tools,
)
