# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    libraries = ["uring"],
    programs = [
        "sanitized_server",
        "sanitized_unit_test",
        "server",
    ],
    uses = ["02_nonblocking"],
)
