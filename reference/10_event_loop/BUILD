# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = [
        "driver",
        "server",
    ],
    programs = [
        "sanitized_driver",
        "sanitized_server",
        "sanitized_unit_test",
        "server",
    ],
    uses = [
        "02_nonblocking",
        "03_select",
        "04_poll",
        "05_epoll_lt",
        "09_timers",
    ],
)
