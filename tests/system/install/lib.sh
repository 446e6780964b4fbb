# shellcheck shell=bash
# What the tests of installing share. They run in $work, a new folder outside the checkout.

# shellcheck source=tools/lib/deps.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../../tools/lib/deps.sh"
deps_dir=${ZES_SHIM_DEPS:?ctest sets it}
version=${ZES_SHIM_VERSION:?ctest sets it}
unset DESTDIR LD_LIBRARY_PATH "${!ZE_@}" "${!ZES_@}" "${!GIT_@}"

work=$(readlink -f -- "$(mktemp -d)")
trap 'rm -rf -- "$work"' EXIT
cd "$work" || exit

# expect TEXT COMMAND...: COMMAND succeeds and prints TEXT.
expect() {
  local output
  output=$("${@:2}" 2>&1) || die "failed: ${*:2}"$'\n'"$output"
  [[ $output == *"$1"* ]] || die "'$1' is not in the output of: ${*:2}"$'\n'"$output"
}

# expect_failure TEXT COMMAND...: COMMAND fails and prints TEXT, however it wraps its lines.
expect_failure() {
  local output
  output=$("${@:2}" 2>&1) && die "did not fail: ${*:2}"
  [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]] ||
    die "'$1' is not in the output of: ${*:2}"$'\n'"$output"
}

quietly() { expect '' "$@"; }

driver_in() { find "$1" -name libzes_shim.so.1 | grep . || die "$1 has no library"; }

# check_files PREFIX PROGRAM: all is there, and the units run zes-top as PROGRAM.
check_files() {
  local prefix=$1 unit
  quietly diff -r "$repo_dir/include/zes" "$prefix/include/zes"
  quietly diff -r -x '*.1' "$repo_dir/docs" "$prefix/share/doc/zes-shim/docs"
  quietly diff -r -x '*.service' -x 'zes-top*' "$repo_dir/tools/deploy" "$prefix/share/zes-shim/deploy"
  quietly cmp "$repo_dir/LICENSE" "$prefix/share/doc/zes-shim/LICENSE"
  quietly cmp "$repo_dir/docs/zes-top.schema.json" "$prefix/share/zes-shim/zes-top.schema.json"
  expect '.TH ZES-TOP 1' zcat -f "$prefix"/share/man/man1/zes-top.1*
  expect '-F _zes_top' cat "$prefix/share/bash-completion/completions/zes-top"
  for unit in zes-top{,-sampler,-tenant} zes-shim-guest; do
    expect "ExecStart=$2 serve" cat "$prefix/lib/systemd/system/$unit.service"
  done
  quietly ls "$prefix"/lib/{systemd/system/zes-top-tenant.socket,{sysusers,tmpfiles}.d/zes-top.conf}
  expect zes-shim-guest.service cat "$prefix/lib/udev/rules.d/70-zes-shim-guest.rules"
  [[ -z $(find "$prefix" -name '*.wants') ]] || die "installing enables a unit"
}

# check_no_trace PREFIX FOLDER...: no file names a path in a FOLDER, and none has an rpath.
check_no_trace() {
  local prefix=$1 folder
  for folder in "${@:2}" "$deps_dir"; do
    # Docs and deploy files are exact copies, and may well name a folder such as /src.
    if grep -rlaP --exclude-dir docs --exclude-dir deploy \
      "(?<![\w.])(-[IL])?\Q$folder\E(?![\w.-])" "$prefix" >&2; then
      die "these files name $folder"
    fi
  done
  readelf --dynamic "$prefix/bin/zes-top" "$(driver_in "$prefix")" >dynamic
  if grep -E 'RPATH|RUNPATH' dynamic >&2; then die "an rpath is left"; fi
}

# check_zes_top PREFIX: it runs, on the library of that prefix.
check_zes_top() {
  local zes_top=$1/bin/zes-top driver
  driver=$(driver_in "$1")
  expect "driver: $driver" "$zes_top" --version
  expect 'VF 7' "$zes_top" --demo -n 1 --interval 100
  expect "$driver," "$zes_top" exec -- printenv ZE_ENABLE_ALT_DRIVERS
}

# check_consumers PREFIX: a project outside the checkout builds by either route, and runs.
check_consumers() {
  local prefix=$1 driver flags level_zero=$deps_dir/include loader=$deps_dir/loader-1.20.6/lib
  driver=$(driver_in "$prefix")
  rm -rf consumer
  cp -R "$repo_dir/tests/system/install/consumer" .
  # Debian 13's loader runs on that release's libraries, which lie beside it.
  local on_loader=("$loader/ld.so" --library-path "$loader") link=-Wl,--allow-shlib-undefined

  expect "driver: $driver" cmake -G Ninja -S consumer -B consumer/build -DVERSION="$version" \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INCLUDE_PATH="$level_zero" -DCMAKE_LIBRARY_PATH="$loader" \
    -DCMAKE_EXE_LINKER_FLAGS=$link
  quietly cmake --build consumer/build
  expect "zes-shim $version on mock" \
    "$prefix/bin/zes-top" exec --demo -- "${on_loader[@]}" consumer/build/info

  local pkg_config=(env PKG_CONFIG_PATH="${driver%/*}/pkgconfig" pkg-config zes-shim)
  expect "$version" "${pkg_config[@]}" --modversion
  read -ra flags < <("${pkg_config[@]}" --cflags --libs)
  quietly cc "${flags[@]}" -I "$level_zero" consumer/info.c "$loader/libze_loader.so.1" $link -o info
  expect "zes-shim $version on mock" env ZES_SHIM_BACKEND=mock \
    ZE_ENABLE_ALT_DRIVERS="$("${pkg_config[@]}" --variable=driver)" "${on_loader[@]}" ./info
}

# check_moved PREFIX FOLDER...: moves an installation that was built in the FOLDERs to $work/moved.
check_moved() {
  mv "$1" moved
  check_no_trace "$work/moved" "${@:2}"
  check_zes_top "$work/moved"
  check_consumers "$work/moved"
}

# check_control DEB: its fields, and that apt can install it. It is unpacked in root.
check_control() {
  local deb=$1 soname suite
  expect "$version" dpkg-deb --field "$deb" Version
  expect 'activate-noawait ldconfig' dpkg-deb --info "$deb" triggers
  expect libze1 dpkg-deb --field "$deb" Suggests
  if dpkg-deb --contents "$deb" | grep -vE '^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root/root ' >&2; then
    die "these have the wrong owner or mode"
  fi

  # This apt sees Debian's main archive alone, and a system with nothing installed.
  suite=$(debian_codename)
  [[ -e $deps_dir/apt/$suite/updated ]] || locked "apt-$suite" update_suite "$suite"
  locked "apt-$suite" private_apt "$suite" apt-get --simulate install "$deb" \
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= >plan || die "$(cat plan)"
  expect 'Inst zes-shim ' cat plan
  expect 'Inst pci.ids ' cat plan
  readelf --dynamic root/usr/bin/zes-top "$(driver_in root)" >dynamic
  while read -r soname; do
    dpkg-query --search "*/$soname" | sed 's/:.*/ /; s/^/Inst /' >owners
    grep -qFf owners plan || die "the package does not bring $soname"
  done < <(sed -n 's/.*(NEEDED).*\[\(.*\)]/\1/p' dynamic)
  if grep '^Inst libze' plan >&2; then die "the package brings a loader"; fi
}

# check_package DEB FOLDER...: unpacks a package that was built in the FOLDERs to $work/root.
check_package() {
  dpkg-deb --extract "$1" root
  check_control "$1"
  check_files root/usr /usr/bin/zes-top
  quietly ls root/usr/share/doc/zes-shim/copyright root/usr/share/man/man1/zes-top.1.gz \
    "root/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)/libzes_shim.so.1"
  check_no_trace root/usr "${@:2}"
  check_zes_top "$work/root/usr"
  check_consumers "$work/root/usr"
}
