# Generated from lab.toml.

load("//tools:lab.bzl", "lab")

lab(
    name = "parts",
    given = ["server"],
    grading = ["calm"],
    programs = [
        "sanitized_server",
        "sanitized_unit_test",
        "server",
        "tsan_unit_test",
    ],
    uses = ["10_event_loop"],
    wrap = [
        "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE",
        "eventfd_read",
        "eventfd_write",
        "read",
        "write",
    ],
)
