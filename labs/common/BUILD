load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:lab.bzl", "course_library")
load("//tools:sanitizers.bzl", "TEST_OPTIONS")
load("//tools:windows.bzl", "windows_library")

cc_library(
    name = "building",
    srcs = ["building/format.cc"],
    copts = ["-O0"],
    linkstatic = True,
    textual_hdrs = [
        "building/compile.sh",
        "building/precompiled.h",
    ],
    visibility = ["//visibility:public"],
)

course_library(
    name = "common",
    srcs = glob(["*.cc"]),
    hdrs = glob([
        "*.h",
        "grading/*.h",
        "runtime/*.h",
    ]),
)

# Each of these keeps Boost out of its headers, so that it is compiled once, and not with every edit.
[
    course_library(
        name = protocol,
        srcs = glob([protocol + "/*.cc"]),
        hdrs = glob([protocol + "/*.h"]),
        deps = [":common"],
    )
    for protocol in ("http", "websocket")
]

# The grader's half of a program.
[
    course_library(
        name = part,
        srcs = ["grading/%s.cc" % part],
        deps = [":common"],
        alwayslink = True,
    )
    for part in ("calm", "later", "roomy", "stacks")
]

course_library(
    name = "testing",
    testonly = True,
    srcs = glob(["testing/*.cc"]),
    hdrs = glob(["testing/*.h"]),
    copts = TEST_OPTIONS,
    deps = [
        ":common",
        "@course_env//:doctest",
    ],
)

# For lab 16: the given code, and the grader's half.
windows_library(
    name = "windows",
    srcs = glob(["windows/*.cc"]),
    hdrs = glob(["windows/*.h"]) + ["todo.h"],
)

windows_library(
    name = "wine",
    srcs = glob(["wine/*.cc"]),
    hdrs = glob(["wine/*.h"]),
    deps = [":windows"],
)
