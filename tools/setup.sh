# shellcheck shell=bash
# First-use set-up, sourced with LAB_ROOT set. It needs no root and writes only to the cache folder.
# Each step ends by writing a stamp, so an interrupted one is redone from its start.

say() { printf 'lab: %s\n' "$*" >&2; }

# Status 3 is "could not be judged": a failed set-up must never look like lost points.
give_up() {
  say "$@"
  exit 3
}

choose_cache() {
  LAB_CACHE=${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/event-loop-labs}
  [[ $LAB_CACHE == /* ]] || give_up "LAB_CACHE must be an absolute path, not '$LAB_CACHE'."
  # GCC keeps its own path in a specs file, which has no quoting, so it cannot live under a space.
  if [[ $LAB_CACHE == *[[:space:]]* ]]; then
    LAB_CACHE=/var/tmp/event-loop-labs-$UID
    mkdir -m 700 "$LAB_CACHE" 2>/dev/null || [[ -O $LAB_CACHE && ! -L $LAB_CACHE ]] ||
      give_up "$LAB_CACHE is not yours. Set LAB_CACHE to a path with no spaces."
  fi
  if ! mkdir -p "$LAB_CACHE" || [[ ! -w $LAB_CACHE ]]; then
    give_up "cannot write to $LAB_CACHE. Set LAB_CACHE to a folder with 5 GB free."
  fi
  export LAB_CACHE
}

check_machine() {
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    give_up "the course runs on x86-64 Linux, and this is $(uname -sm). Use a Linux machine or VM."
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

create_environment() {
  local list=$1 prefix=$2 installer
  check_machine
  # A shell that has run `micromamba shell init` knows the program only by these variables.
  installer=$(type -P micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}" | head -n 1) || true
  [[ -n $installer ]] || give_up "the course's tools come from conda-forge, which needs micromamba, mamba or conda.
micromamba is one file and needs no root:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
Install it, then run this command again."
  say "installing the tools in ${list#"$LAB_ROOT"/} (once; up to 3 GB, in $prefix)"
  "$installer" env create --yes --prefix "$prefix" --file "$list" ||
    give_up "the installation failed, for the reason above. Run the same command to try again."
}

# Sets REPLY to the environment that a package list describes, creating it if need be.
environment_for() {
  REPLY=$LAB_CACHE/env-$(grep -v '^ *#' "$1" | sha256sum | cut -c 1-10)
  once "$REPLY" create_environment "$1" "$REPLY"
}

install_from_npm() {
  local list=$1 prefix=$2 node=$3
  say "installing the packages in ${list#"$LAB_ROOT"/} (once, in $prefix)"
  grep -v '^#' "$list" |
    PATH=$node/bin:$PATH xargs npm install --prefix "$prefix" --cache "$LAB_CACHE/npm" \
      --ignore-scripts --no-audit --no-fund --no-update-notifier --no-package-lock ||
    give_up "the installation failed, for the reason above. Run the same command to try again."
}

# Sets REPLY to the node_modules that a list of npm's packages describes. $2 is Node's environment.
node_modules_for() {
  local prefix
  prefix=$LAB_CACHE/npm-$(grep -v '^#' "$1" | sha256sum | cut -c 1-10)
  once "$prefix" install_from_npm "$1" "$prefix" "$2"
  REPLY=$prefix/node_modules
}

# Unpacks Debian's copies of Bazel's rules into $1, with package lists of its own instead of root's.
unpack_debian_rules() (
  mkdir -p "$1/apt/lists/partial" && cd "$1/apt" || exit
  local apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD"
    -o APT::Sandbox::User="$(id -un)")
  # One unreachable source fails `update`, yet the packages may come from another.
  "${apt[@]}" update || true
  "${apt[@]}" download bazel-rules-cc bazel-skylib || exit
  for package in ./*.deb; do dpkg-deb --extract "$package" "$1" || exit; done
)

# Writes $1/bazelrc, which points Bazel at local copies of its rules where there are any.
find_bazel_rules() {
  local folder=$1 share=/usr/share/bazel
  mkdir -p "$folder"
  # Clones share compiled files, so a second one starts warm.
  echo "build --disk_cache=$LAB_CACHE/compiled --experimental_disk_cache_gc_max_size=1G" \
    >"$folder/bazelrc"
  if [[ ! -d $share/rules/cc || ! -d $share/tools/skylib ]]; then
    say "looking for Bazel's C++ rules"
    share=$folder$share
    if ! { type -P apt-get && unpack_debian_rules "$folder"; } &>"$folder/apt.log"; then
      say "apt does not offer them (see $folder/apt.log), so Bazel will download its own"
      return
    fi
    rm -rf "$folder/apt"
  fi
  cp -r "$LAB_ROOT/tools/rules_python_stub" "$folder/rules_python"
  printf 'common --override_repository=%s\n' "rules_cc=$share/rules/cc" \
    "bazel_skylib=$share/tools/skylib" "rules_python=$folder/rules_python" >>"$folder/bazelrc"
}

set_up_course() {
  choose_cache
  environment_for "$LAB_ROOT/environment.yml"
  export LAB_ENV=$REPLY
  once "$LAB_CACHE/rules" find_bazel_rules "$LAB_CACHE/rules"
}

set_up_maintainer_tools() {
  environment_for "$LAB_ROOT/tools/maintainers.yml"
  export LAB_MAINTAINER_ENV=$REPLY
}
