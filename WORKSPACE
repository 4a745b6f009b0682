workspace(name = "event_loop_labs")

load("//tools:environment.bzl", "course_environment", "windows_tools")
load("//tools:progress.bzl", "progress")

# @rules_cc is not named here. tools/setup.sh points Bazel at Debian's copy where it can get one;
# otherwise Bazel downloads the version that it pins itself.
course_environment(name = "course_env")

progress(name = "progress")

windows_tools(name = "windows")
