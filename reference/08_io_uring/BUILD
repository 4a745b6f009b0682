# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = [
        "counter",
        "multishot_server",
    ],
    libraries = ["uring"],
    optional = ["multishot_server"],
    programs = [
        "counter",
        "sanitized_server",
        "sanitized_unit_test",
        "server",
    ],
    uses = ["02_nonblocking"],
)
