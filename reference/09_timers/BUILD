# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = ["counter"],
    programs = [
        "counter",
        "sanitized_unit_test",
        "server",
    ],
)
