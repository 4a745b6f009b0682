# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = [
        "counter",
        "driver",
        "server",
    ],
    programs = [
        "counter",
        "sanitized_server",
        "sanitized_unit_test",
        "server",
    ],
    uses = ["10_event_loop"],
)
