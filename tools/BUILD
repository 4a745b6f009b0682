load("@rules_cc//cc:defs.bzl", "cc_binary")
load(":sanitizers.bzl", "sanitizer_flag")

package(default_visibility = ["//visibility:public"])

exports_files(["launch.py"])

cc_binary(
    name = "sample_server",
    srcs = ["sample_server.cc"],
    deps = ["//labs/common"],
)

sanitizer_flag(
    name = "sanitizer",
    build_setting_default = "none",
)

config_setting(
    name = "asan",
    flag_values = {":sanitizer": "asan"},
)

config_setting(
    name = "tsan",
    flag_values = {":sanitizer": "tsan"},
)

config_setting(
    name = "on_reference",
    define_values = {"earlier_labs": "reference"},
)

config_setting(
    name = "outline",
    define_values = {"sources": "outline"},
)

config_setting(
    name = "bench",
    define_values = {"purpose": "bench"},
)
