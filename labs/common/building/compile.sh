# shellcheck shell=bash
# gcc runs each of its steps through this script: the compiler proper (cc1plus), and then the
# assembler. The script saves time with a precompiled header. docs/architecture.md explains it.
#
# It ends with the step's own exit status, or with 128 plus the number of the signal that killed the
# step. gcc alone would report a signal as it does an error in the source.

here=${BASH_SOURCE[0]%/*}
step=("$@")

# Sets `source`, `folders` and `options`. They leave out the outputs, the warnings and a lab's
# folders, none of which can change the header.
read_command() {
  local level=-O0
  folders=() options=()
  while shift && (($#)); do
    case $1 in
      -I | -iquote | -MD | -MF | -MQ | -dumpdir | -dumpbase | -dumpbase-ext | -o) shift ;;
      -iprefix | -isysroot | -isystem)
        [[ $2 != /* ]] || folders+=("$1" "$2")
        shift
        ;;
      -frandom-seed=* | -W*) ;;
      -O*) level=$1 ;;
      *.cc | *.cpp | *.cxx) source=$1 ;;
      *) options+=("$1") ;;
    esac
  done
  options+=("$level")
}

# A student's file gets the header only if it includes the same things anyway. Otherwise the header
# would hide a missing #include.
may_use_header() {
  [[ $source == labs/common/testing/* || $source == labs/*/tests/* ]] && return
  local found
  found=$("${step[@]}" -E -fdirectives-only -H -w 2>&1 | grep -E -c -m 2 '/c\+\+/(chrono|functional)$')
  ((found == 2))
}

# Precompiles the header into `folder`, unless another step is doing that, or it is not allowed.
precompile() {
  local result=$folder/precompiled.h.gch
  [[ -e $result ]] || (
    mkdir -p "$folder" && exec 9>"$folder/lock" && flock -n 9 && [[ ! -e $result ]] &&
      "${step[0]}" "${folders[@]}" "${options[@]}" "$here/precompiled.h" \
        -o /dev/null --output-pch "$folder/draft" &&
      mv "$folder/draft" "$result"
  ) 2>/dev/null
}

if [[ $1 == */cc1plus && $2 != -E ]]; then
  read_command "$@"
  if may_use_header; then
    digest=$(sha256sum <<<"${options[*]} $(<"$here/precompiled.h")")
    folder=${1%%/bin/../*}/libexec/precompiled/${digest::16}
    precompile
    # If `folder` has no precompiled header, GCC reads the header's text instead.
    said=$("${step[@]}" -idirafter "$folder" -idirafter "$here" -include precompiled.h -Wfatal-errors 2>&1)
    status=$?
    if ((status == 0 || status > 128)); then
      [[ -z $said ]] || printf '%s\n' "$said" >&2
      exit $status
    fi
    # The header may have caused the error. So the verdict and its message come from a run without it.
  fi
fi
"${step[@]}"
exit
