# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = [
        "client",
        "driver",
    ],
    programs = [
        "client",
        "sanitized_unit_test",
    ],
    wrap = [
        "close",
        "connect",
        "send",
        "sendmsg",
        "sendto",
        "shutdown",
        "write",
    ],
)
