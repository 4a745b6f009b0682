"""Links each file of a lab's unit tests by itself, so that one suite can run before the rest compile."""

load(":sanitizers.bzl", "choose_sanitizer")

# Debian's rules_cc is too old to export CcInfo and cc_common, so these are Bazel's own.
# buildifier: disable=native-cc-info
# buildifier: disable=native-cc-common
def _each_test_file(ctx):
    toolchain = ctx.toolchains[_TOOLCHAIN].cc
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features, unsupported_features = ctx.disabled_features)
    programs = {}
    for compiled in ctx.attr.program[OutputGroupInfo].compilation_outputs.to_list():
        stem = compiled.basename.removesuffix(".o").removesuffix(".pic")
        programs[stem] = depset([cc_common.link(
            actions = ctx.actions,
            name = "%s/%s/unit_test" % (ctx.label.name, stem),
            cc_toolchain = toolchain,
            feature_configuration = features,
            compilation_outputs = cc_common.create_compilation_outputs(objects = depset([compiled]), pic_objects = depset([compiled])),
            linking_contexts = [each[CcInfo].linking_context for each in ctx.attr.deps],
            user_link_flags = ctx.attr.linkopts,
        ).executable])
    return [OutputGroupInfo(**programs)]

_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

each_test_file = rule(
    doc = """Has an output group for each source of `program`: tests/tcp_test.cc's is `tcp_test`.

    It links the objects that `program` compiles, so neither compiles anything a second time.""",
    implementation = _each_test_file,
    attrs = {
        "deps": attr.label_list(),
        "kind": attr.string(values = ["plain", "sanitized", "tsan"]),
        "linkopts": attr.string_list(),
        "program": attr.label(),
    },
    cfg = choose_sanitizer,
    fragments = ["cpp"],
    toolchains = [_TOOLCHAIN],
)
