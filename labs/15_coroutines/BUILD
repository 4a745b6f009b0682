# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = [
        "counter",
        "driver",
    ],
    programs = [
        "counter",
        "sanitized_driver",
        "sanitized_server",
        "sanitized_unit_test",
        "server",
    ],
    uses = ["10_event_loop"],
)
