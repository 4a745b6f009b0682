"""For `bazel cquery --output=starlark`: a line of JSON for each action that leads to a program."""

_WANTED = ("CppArchive", "CppCompile", "CppLink", "ExecutableSymlink")

def format(target):
    """Describes a target's actions. autograder/build/action_graph.py reads this.

    Args:
      target: A configured target.

    Returns:
      Lines of JSON.
    """
    info = (providers(target) or {}).get("CcInfo")
    headers = info.compilation_context.headers.to_list() if info else []
    return "\n".join([
        json.encode({
            "label": "//%s:%s" % (target.label.package, target.label.name),
            "mnemonic": action.mnemonic,
            "command": action.argv or [],
            "inputs": [each.path for each in action.inputs.to_list() if not each.owner.workspace_name],
            "output": action.outputs.to_list()[0].path,
            "headers": [each.path for each in headers] if action.mnemonic == "CppCompile" else [],
        })
        for action in getattr(target, "actions", [])
        if action.mnemonic in _WANTED and "-shared" not in (action.argv or [])
    ])
