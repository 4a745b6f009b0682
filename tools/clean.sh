# shellcheck shell=bash
# `./lab clean [--all]`. Sourced after setup.sh. It comes before set-up, so it installs nothing.

# Only what the course has made is named here: LAB_CACHE may hold other things too.
REBUILT=(compiled graphs mypy npm objects passed pycache ruff rules selftest)
INSTALLED=(bazel-rules emulation locale matplotlib sandbox)

refuse_while_in_use() {
  local program
  while read -r program; do
    [[ $program != "$(readlink -f "$LAB_CACHE")"/env-*/bin/@(python*|bazel-real) ]] ||
      give_up "another ./lab is running. Let it finish, and then run this again."
  done < <(readlink /proc/[0-9]*/exe 2>/dev/null || true)
}

clean() {
  local list path kib=0 current=" " doomed=()
  if [[ $* != "" && $* != --all ]]; then
    say "usage: ./lab clean [--all]
It frees disk space in the cache folder, and never touches your work. It deletes compiled files, and
tools that this copy of the course does not use. With --all, it deletes all of the tools."
    [[ $* == -h || $* == --help ]] && exit 0 || exit 2
  fi
  choose_cache
  refuse_while_in_use
  for list in "$LAB_ROOT"/environment.yml "$LAB_ROOT"/tools/*.{yml,npm}; do
    [[ $# == 1 || ! -e $list ]] || current+="$(digest_of "$list") "
  done
  for path in "$LAB_CACHE"/{env,npm}-*; do
    [[ ${path##*/} =~ ^...-([0-9a-f]{10})(\.lock|\.log|\.yml)?$ ]] || continue
    # A Bazel server ends by itself once its folder has gone.
    [[ $current == *" ${BASH_REMATCH[1]} "* ]] && doomed+=("$path/share/bazel") || doomed+=("$path")
  done
  doomed+=("${REBUILT[@]/#/$LAB_CACHE/}")
  (($# == 0)) || doomed+=("${INSTALLED[@]/#/$LAB_CACHE/}")
  for path in "${doomed[@]}"; do
    [[ -e $path ]] || continue
    kib=$((kib + $(du -sk "$path" | cut -f 1)))
    rm -f "$path/.complete" 2>/dev/null || true # First, in case this is interrupted.
    find "$path" -type d ! -perm -u+w -exec chmod u+w {} +
    rm -rf "$path"
  done
  echo "Deleted $((kib / 1024)) MiB from $LAB_CACHE."
}
