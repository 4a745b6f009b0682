# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = ["counter"],
    libraries = ["crypto"],
    programs = [
        "counter",
        "sanitized_unit_test",
        "server",
    ],
    protocols = ["websocket"],
    uses = [
        "11_thread_pool",
        "12_stampede",
    ],
)
