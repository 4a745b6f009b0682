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

course_library(
    name = "stacks",
    srcs = ["grading/stacks.cc"],
    alwayslink = True,
)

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
