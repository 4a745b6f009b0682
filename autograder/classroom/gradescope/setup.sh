#!/usr/bin/env bash
# Gradescope runs this once, as root and with a network, to build its image.
set -euo pipefail
export LAB_CACHE=/opt/event-loop-labs MAMBA_ROOT_PREFIX=/opt/event-loop-labs/packages
source=/autograder/source
mkdir -p "$LAB_CACHE"
chmod 700 "$LAB_CACHE"
chmod o-rwx /autograder
chmod +x "$source/bin/micromamba" "$source/course/lab"
if [[ -e $source/needs-wine ]] && ! type -P wine >/dev/null; then
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends wine wine64
fi
mapfile -t arguments <"$source/arguments"
PATH=$source/bin:$PATH "$source/course/lab" gradescope-run "${arguments[@]}" --prepare
rm -rf "$MAMBA_ROOT_PREFIX"
