"""Tells which labs a student has started, so that `bazel test //labs/...` does not compile the rest."""

load(":cpp_files.bzl", "HEADERS", "SOURCES")

# Every machine that the course runs on is of the first kind, and none is of the second.
_SETTING = """\
config_setting(
    name = "{lab}_untouched",
    constraint_values = ["@platforms//os:{system}"],
    visibility = ["//visibility:public"],
)
"""

def _cpp_in(folder):
    found = folder.readdir(watch = "no") if folder.is_dir else []
    return {each.basename: each for each in found if each.basename.endswith(tuple(SOURCES + HEADERS))}

def _is_untouched(ctx, folder):
    now, starter = _cpp_in(folder), _cpp_in(folder.get_child(".starter"))
    if not starter or sorted(now) != sorted(starter):
        return False
    for name, file in now.items():
        if not file.exists or file.is_dir or ctx.read(file, watch = "no") != ctx.read(starter[name], watch = "no"):
            return False
    return True

def _progress(ctx):
    # Only this folder is watched, because Bazel fails if a folder that it watches is removed.
    top = ctx.workspace_root.get_child("labs")
    ctx.watch_tree(top)
    labs = [each for each in top.readdir(watch = "no") if each.is_dir and each.basename.replace("_", "").replace("-", "").isalnum()]
    settings = [_SETTING.format(lab = each.basename, system = "linux" if _is_untouched(ctx, each) else "none") for each in labs]
    ctx.file("BUILD", "\n".join(settings))

progress = repository_rule(
    doc = "Has `:FOLDER_untouched` for each lab. It matches while the lab's C++ is exactly the starter's.",
    implementation = _progress,
)
