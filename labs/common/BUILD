load("//tools:lab.bzl", "course_library")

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
    copts = ["-O0"],  # doctest's own code is slow to optimise, and need not be fast.
    deps = [
        ":common",
        "@course_env//:doctest",
    ],
)
