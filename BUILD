filegroup(
    name = "autograder",
    srcs = glob(
        ["autograder/**/*.py"],
        exclude = ["autograder/tests/**"],
    ) + ["pyproject.toml"],
    visibility = ["//visibility:public"],
)
