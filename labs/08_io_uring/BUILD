# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = ["counter"],
    libraries = ["uring"],
    programs = [
        "counter",
        "sanitized_server",
        "sanitized_unit_test",
        "server",
    ],
    uses = ["02_nonblocking"],
)
