# Generated from lab.toml.

load("//tools:windows.bzl", "windows_lab")

windows_lab(
    name = "parts",
    given = ["driver"],
    programs = [
        "driver",
        "server",
    ],
)
