# shellcheck shell=bash
# First-use set-up, sourced with LAB_ROOT set. It needs no root and writes only to the cache folder.
# Each step ends by writing a stamp, so an interrupted one is redone from its start.

OLDEST_STRACE=6.1

say() { printf 'lab: %s\n' "$*" >&2; }

# Status 3 is "could not be judged": a failed set-up must never look like lost points.
give_up() {
  say "$@"
  exit 3
}

is_ascii() { [[ $1 != *[![:ascii:]]* ]]; }

choose_cache() {
  LAB_CACHE=${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/event-loop-labs}
  [[ $LAB_CACHE == /* ]] || give_up "LAB_CACHE must be an absolute path, not '$LAB_CACHE'."
  # GCC keeps its own path in a specs file, which has no quoting, so it cannot live under a space.
  # Bazel cannot start from a path that is not ASCII.
  if [[ $LAB_CACHE == *[[:space:]]* ]] || ! is_ascii "$LAB_CACHE"; then
    LAB_CACHE=/var/tmp/event-loop-labs-$UID
    mkdir -m 700 "$LAB_CACHE" 2>/dev/null || [[ -O $LAB_CACHE && ! -L $LAB_CACHE ]] ||
      give_up "$LAB_CACHE is not yours. Set LAB_CACHE to an ASCII path with no spaces."
  fi
  if ! mkdir -p "$LAB_CACHE" || [[ ! -w $LAB_CACHE ]]; then
    give_up "cannot write to $LAB_CACHE. Set LAB_CACHE to a folder with 5 GB free."
  fi
  export LAB_CACHE
}

check_machine() {
  [[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] ||
    give_up "the course runs on Linux, on x86-64 or 64-bit Arm, and this is $(uname -sm).
docs/machines.md shows a short way from a Mac or from Windows."
  local glibc
  glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc="no glibc"
  printf '%s\n' "glibc 2.34" "$glibc" | sort -C -V && [[ $glibc == glibc* ]] ||
    give_up "the course needs glibc 2.34 or later (Debian 12, Ubuntu 22.04), and found $glibc."
}

# once FOLDER COMMAND...: runs COMMAND to fill FOLDER, unless that has been done.
once() {
  local folder=$1
  shift
  [[ -e $folder/.complete ]] && return
  (
    flock -n 9 || { say "waiting for another ./lab to finish setting up" && flock 9; }
    [[ -e $folder/.complete ]] && exit
    rm -rf "$folder"
    "$@" 9>&- </dev/null >&2
    touch "$folder/.complete"
  ) 9>"$folder.lock"
}

# logged LOG COMMAND...: keeps its output in LOG. On a terminal, one line shows that it is going on.
logged() {
  local log=$1 began=$SECONDS line
  shift
  if ! "$@" 2>&1 | while IFS= read -r -t 1 line || (($? > 128)) || [[ -n $line ]]; do
    [[ -z $line ]] || printf '%s\n' "$line"
    [[ ! -t 2 ]] || printf '\r\e[Klab: working, %d s so far' $((SECONDS - began)) >&2
  done >"$log"; then
    [[ ! -t 2 ]] || printf '\r\e[K' >&2
    give_up "the installation failed. It ended with this, and $log has the rest:
$(tail -n 8 "$log")
Run the same command to try again."
  fi
  [[ ! -t 2 ]] || printf '\r\e[K' >&2
}

# Runs micromamba, mamba or conda.
conda_like() {
  local installer
  # A shell that has run `micromamba shell init` knows the program only by these variables.
  installer=$(type -P micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}" | head -n 1) || true
  [[ -n $installer ]] || give_up "the course's tools come from conda-forge, which needs micromamba, mamba or conda.
micromamba is one file and needs no root:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
Install it, then run this command again."
  say "installing the tools in ${list#"$LAB_ROOT"/} (once; up to 3 GB, in $prefix)"
  logged "$prefix.log" "$installer" "$@" --yes --prefix "$prefix"
}

create_environment() {
  local list=$1 prefix=$2
  check_machine
  if [[ $(uname -m) == aarch64 && $list == "$LAB_ROOT/environment.yml" ]]; then
    create_for_arm "$list" "$prefix"
  else
    conda_like env create --file "$list"
  fi
}

# conda-forge builds neither strace nor doctest for Arm. So strace is the machine's own. doctest is
# only a header, so it is taken from the package for x86-64.
create_for_arm() {
  local list=$1 prefix=$2 strace version
  strace=$(type -P strace) && version=$("$strace" --version | grep -oP -m 1 '\d+\.\d+') || version=0
  printf '%s\n' "$OLDEST_STRACE" "$version" | sort -C -V ||
    give_up "on Arm, the course needs your machine's own strace, version $OLDEST_STRACE or later.
On Debian 12, Ubuntu 24.04 or later ones, run: sudo apt install strace
Then run this command again."
  # The C library's package is named after the processor.
  sed -e '/- strace=/d; /- doctest=/d; s/sysroot_linux-64/sysroot_linux-aarch64/' "$list" >"$prefix.yml"
  conda_like env create --file "$prefix.yml"
  ln -s "$strace" "$prefix/bin/strace"
  mkdir -p "$prefix/include"
  ln -s "$prefix/for-x86/include/doctest" "$prefix/include/doctest"
  prefix+=/for-x86
  CONDA_SUBDIR=linux-64 conda_like create --override-channels --channel conda-forge \
    "$(grep -oP 'doctest=\S+' "$list")"
}

# add_packages LIST PREFIX STAMP
add_packages() {
  local list=$1 prefix=$2 packages
  mapfile -t packages < <(grep -oP '^  - \K\S+=\S+' "$list")
  conda_like install --override-channels --channel conda-forge "${packages[@]}"
  mkdir "$3"
}

digest_of() { grep -v '^ *#' "$1" | sha256sum | cut -c 1-10; }

# Sets REPLY to the environment that a package list describes, creating it if need be.
environment_for() {
  REPLY=$LAB_CACHE/env-$(digest_of "$1")
  once "$REPLY" create_environment "$1" "$REPLY"
}

# The same for x86-64, whichever processor this is.
x86_environment_for() {
  REPLY=$LAB_CACHE/env-$(digest_of "$1")
  CONDA_SUBDIR=linux-64 once "$REPLY" create_environment "$1" "$REPLY"
}

install_from_npm() {
  local list=$1 prefix=$2 node=$3
  say "installing the packages in ${list#"$LAB_ROOT"/} (once, in $prefix)"
  grep -v '^#' "$list" | PATH=$node/bin:$PATH logged "$prefix.log" \
    xargs npm install --prefix "$prefix" --cache "$LAB_CACHE/npm" \
    --ignore-scripts --no-audit --no-fund --no-update-notifier --no-package-lock
}

# Sets REPLY to the node_modules that a list of npm's packages describes. $2 is Node's environment.
node_modules_for() {
  local prefix
  prefix=$LAB_CACHE/npm-$(digest_of "$1")
  once "$prefix" install_from_npm "$1" "$prefix" "$2"
  REPLY=$prefix/node_modules
}

# Sets LAB_WINE to Wine's loader, or to nothing, unless the user has set it. conda-forge has no Wine.
# Debian's /usr/bin/wine is a script that needs /etc, which a sandbox does not have.
find_wine() {
  local each
  for each in /usr/lib/wine/wine{64,} {/opt/wine-stable,/usr/local,/usr}/bin/wine{64,}; do
    [[ -v LAB_WINE || ! -x $each ]] || LAB_WINE=$each
  done
  [[ -x ${LAB_WINE:-} && $HOSTTYPE == x86_64 ]] || LAB_WINE=
  export LAB_WINE
}

set_up_course() {
  choose_cache
  # Lab 16's tools. Nothing is installed until that lab is built.
  find_wine
  LAB_MINGW=$LAB_CACHE/env-$(digest_of "$LAB_ROOT/tools/mingw.yml")
  export LAB_MINGW
  environment_for "$LAB_ROOT/environment.yml"
  export LAB_ENV=$REPLY
  # The student edition has no such list.
  local staff=$LAB_ROOT/tools/staff.yml
  if [[ -e $staff ]]; then
    REPLY=$LAB_ENV/.staff-$(digest_of "$staff")
    once "$REPLY" add_packages "$staff" "$LAB_ENV" "$REPLY"
  fi
}

set_up_maintainer_tools() {
  environment_for "$LAB_ROOT/tools/maintainers.yml"
  export LAB_MAINTAINER_ENV=$REPLY
}
