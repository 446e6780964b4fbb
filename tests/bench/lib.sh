# shellcheck shell=bash
# What the parts of tools/bench share. They run under `set -euo pipefail`, and tools/bench gives
# them a scratch folder in BENCH_WORK.

# shellcheck source=tools/lib/deps.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../tools/lib/deps.sh"

shopt -s inherit_errexit
export LC_ALL=C

build_dir=$repo_dir/build/release
# shellcheck disable=SC2034  # The parts use it.
client=$build_dir/bin/bench_client
stand_in=$build_dir/lib/libbench_stand_in.so
intel_libraries=$intel_dir/usr/lib/x86_64-linux-gnu

# shellcheck disable=SC2034  # The parts use these.
declare -A drivers=(
  [ours]=$build_dir/lib/libzes_shim.so.1
  [least]=$build_dir/lib/libbench_least_driver.so
  [intel]=$intel_libraries/libze_intel_gpu.so.1
)

# Starts a program with the loader and the C and C++ libraries that Intel's driver needs.
ld_so=("$intel_libraries/ld-linux-x86-64.so.2" --library-path "$intel_libraries")

build() {
  [[ $(ninja -C "$build_dir" -n "$@" 2>&1) == *"no work to do"* ]] ||
    locked build ninja -C "$build_dir" "$@" >&2
}

# Sets `release` to a build of the first release, which the targets are relative to. BENCH_RELEASE
# may name another build's folder.
build_first_release() {
  local commit=98e1aa7
  local source=$repo_dir/build/source-$commit
  release=${BENCH_RELEASE:-$source/build/release}
  [[ ! -x $release/bin/zes-top ]] || return 0
  install_packages prometheus-cpp-dev libcivetweb-dev
  mkdir -p "$source"
  git -C "$repo_dir" archive $commit | tar -x -C "$source"
  ln -sfn "$deps_dir" "$source/.deps"
  (cd "$source" && cmake --preset release && ninja -C build/release zes-top) >&2
}

# debian_version PACKAGE: of one that set_up_intel unpacked.
debian_version() {
  zcat "$intel_dir/usr/share/doc/$1/changelog.Debian.gz" | sed -n '1s/.*(\(.*\)).*/\1/p'
}

# tree_of CARDS VFS: prints the folder that holds the sys/ and dev/ of such a machine.
tree_of() {
  local tree=$BENCH_WORK/tree-$1x$2
  [[ -d $tree ]] || "$build_dir/bin/bench_tree" "$tree" "$1" "$2"
  echo "$tree"
}

# on_stand_in CARDS VFS DRIVER PROGRAM ARGUMENT...: runs PROGRAM on one CPU, with such a machine's
# tree for /sys and /dev. DRIVER is a key of `drivers`. ALSO_PRELOAD may name another library.
on_stand_in() {
  local tree unshare=(unshare --mount)
  tree=$(tree_of "$1" "$2")
  # A user namespace would cost root its right to open counters.
  if ((EUID != 0)); then
    (($(</proc/sys/kernel/perf_event_paranoid) <= 0)) ||
      die "the stand-in's counters need root, or kernel.perf_event_paranoid=0"
    unshare+=(--map-root-user)
  fi
  # shellcheck disable=SC2016  # The inner shell expands these.
  env -i PATH="$PATH" STAND_IN_VFS="$2" ZE_ENABLE_ALT_DRIVERS="${drivers[$3]}" \
    taskset --cpu-list "$(last_cpu)" "${unshare[@]}" sh -ec '
      ulimit -n "$(ulimit -Hn)"
      mount -n --bind "$0/sys" /sys
      mount -n --bind "$0/dev" /dev
      exec "$@"' "$tree" "${ld_so[@]}" --preload "$stand_in ${ALSO_PRELOAD-}" "${@:4}"
}

last_cpu() { sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status; }

# median NAME FILE: of the lines "NAME VALUE" in FILE.
median() {
  awk -v name="$1" '$1 == name { print $2 }' "$2" | sort -g |
    awk '{ values[NR] = $1 } END { if (!NR) exit 1; print values[int((NR + 1) / 2)] }'
}

# calc FORMAT EXPRESSION
calc() { awk "BEGIN { printf \"$1\", ($2) }"; }

# row MEASURE OURS OTHER RATIO TARGET [CONDITION]: a line of a table. CONDITION is an expression that
# holds if the target is met.
row() {
  local verdict=
  if (($# == 6)); then verdict=$(calc %s "($6) ? \"met\" : \"MISSED\""); fi
  printf '%-38s %10s %10s %8s  %-13s %s\n' "${@:1:5}" "$verdict" | sed 's/ *$//'
}
