# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    programs = [
        "sanitized_server",
        "server",
        "unit_test",
    ],
    uses = ["02_nonblocking"],
)
