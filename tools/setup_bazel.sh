# shellcheck shell=bash
# What Bazel needs besides its own package. Sourced after setup.sh.

# Later versions of rules_cc need protobuf, among others. Bazel's own choice is this one too.
NEWEST_RULES_CC=0.0.9

# Unpacks Debian's copies of Bazel's rules into $1, with package lists of its own instead of root's.
# Its status is 0 if they work, 2 if they are too new, and 1 if they could not be had.
unpack_debian_rules() (
  mkdir -p "$1/apt/lists/partial" && cd "$1/apt" || exit 1
  local version apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD"
    -o APT::Sandbox::User="$(id -un)")
  # One unreachable source fails `update`, yet the packages may come from another.
  "${apt[@]}" update || true
  "${apt[@]}" download bazel-rules-cc bazel-skylib || exit 1
  version=$(dpkg-deb --field ./bazel-rules-cc*.deb Version) || exit 1
  version=${version#*:}
  printf '%s\n' "${version%%[-+~]*}" "$NEWEST_RULES_CC" | sort -C -V || exit 2
  for package in ./*.deb; do dpkg-deb --extract "$package" "$1" || exit 1; done
)

# Writes $1/bazelrc, which points Bazel at local copies of its rules where there are any.
find_bazel_rules() {
  local folder=$1 share=$1/usr/share/bazel status=0
  mkdir -p "$folder"
  # Clones share compiled files, so a second one starts warm.
  echo "build --disk_cache=$LAB_CACHE/compiled --experimental_disk_cache_gc_max_size=1G" \
    >"$folder/bazelrc"
  type -P apt-get >/dev/null || return 0
  say "looking for Bazel's C++ rules"
  unpack_debian_rules "$folder" &>"$folder/apt.log" || status=$?
  rm -rf "$folder/apt"
  if ((status)); then
    say "apt has none that work (see $folder/apt.log), so Bazel will download its own"
    ((status == 2)) || touch "$folder/.apt-failed"
    return
  fi
  cp -r "$LAB_ROOT/tools/rules_python_stub" "$folder/rules_python"
  printf 'common --override_repository=%s\n' "rules_cc=$share/rules/cc" \
    "bazel_skylib=$share/tools/skylib" "rules_python=$folder/rules_python" >>"$folder/bazelrc"
}

# Sets REPLY to the bazelrc. After a failure apt is asked again, until Bazel has downloaded its own.
set_up_rules() {
  local folder=$LAB_CACHE/bazel-rules
  if [[ -e $folder/.apt-failed ]] &&
    ! compgen -G "$LAB_ENV/share/bazel/cache/repos/v1/content_addressable/*/*/file" >/dev/null; then
    rm -f "$folder/.complete"
  fi
  once "$folder" find_bazel_rules "$folder"
  REPLY=$folder/bazelrc
}

make_room_for_precompiled() {
  mkdir -p "$1"
  echo "build --sandbox_writable_path=$1" >"$1/bazelrc"
}

# Sets REPLY to a bazelrc that lets labs/common/building/compile.sh keep precompiled headers.
set_up_precompiled() {
  local folder=$LAB_ENV/libexec/precompiled
  once "$folder" make_room_for_precompiled "$folder"
  REPLY=$folder/bazelrc
}

# Bazel runs its JVM in the locale en_US.ISO-8859-1, so that each byte of a path is one character.
# Few machines have that locale, and without it a path must be ASCII. This makes one, in $1.
make_latin_locale() {
  mkdir -p "$1"
  {
    printf '%s\n' "<code_set_name> ISO-8859-1" "<escape_char> /" CHARMAP
    for byte in {0..255}; do printf '<U%04X> /x%02x\n' "$byte" "$byte"; done
    echo "END CHARMAP"
  } >"$1/charmap"
  printf '%s\n' LC_CTYPE "END LC_CTYPE" \
    LC_COLLATE "order_start forward" UNDEFINED order_end "END LC_COLLATE" >"$1/source"
  # Status 1 is for its warnings: it fills in all that the source leaves out.
  localedef --force --quiet -f "$1/charmap" -i "$1/source" "$1/en_US.ISO-8859-1" || (($? == 1)) ||
    give_up "Bazel cannot work in $LAB_ROOT. Move the course to a path that is all ASCII."
}
