# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = ["driver"],
    programs = [
        "sanitized_server",
        "server",
        "unit_test",
    ],
    uses = [
        "02_nonblocking",
        "03_select",
        "06_epoll_et",
    ],
)
