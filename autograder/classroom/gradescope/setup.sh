#!/usr/bin/env bash
# Gradescope runs this once, as root and with a network, to build its image.
set -euo pipefail
export LAB_CACHE=/opt/event-loop-labs MAMBA_ROOT_PREFIX=/opt/event-loop-labs/packages
source=/autograder/source
mkdir -p "$LAB_CACHE"
chmod 700 "$LAB_CACHE"
chmod o-rwx /autograder
chmod +x "$source/bin/micromamba" "$source/course/lab"
mapfile -t arguments <"$source/arguments"
PATH=$source/bin:$PATH "$source/course/lab" gradescope-run "${arguments[@]}" --prepare
rm -rf "$MAMBA_ROOT_PREFIX"
