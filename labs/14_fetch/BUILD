# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = [
        "browser",
        "driver",
    ],
    programs = [
        "browser",
        "sanitized_browser",
        "sanitized_unit_test",
    ],
    protocols = ["http"],
    uses = [
        "11_thread_pool",
        "12_stampede",
    ],
)
