# shellcheck shell=bash
# Set-up steps, to be sourced by a script that runs under `set -euo pipefail`.
#
# A step does nothing if its result is there, and marks it as there last, so an interrupted step
# runs again. Messages go to stderr, and no step reads stdin. Only install_packages writes outside
# the repository.

repo_dir=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
deps_dir=$repo_dir/.deps
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# locked NAME COMMAND...: runs COMMAND in a subshell, after any other holder of the lock NAME.
locked() (
  mkdir -p "$deps_dir/locks"
  exec 9>"$deps_dir/locks/$1"
  flock 9
  "${@:2}" </dev/null
)

# install_packages PACKAGE...: installs those that are missing. Without apt it can only check for
# the build tools; CMake then names any library that is missing.
install_packages() {
  local package installed missing=() as_root=()
  if ! have apt-get || ! have dpkg-query; then
    have c++ && have cmake && have ninja && return
    die "this system has no apt. Install its equivalents of these Debian packages: $*"
  fi

  installed=$(dpkg-query -W -f '${db:Status-Status}:${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed:$package"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    have sudo || die "sudo is missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq)
  # One broken source, such as Proxmox's enterprise one with no subscription, fails the update.
  "${apt[@]}" update </dev/null >&2 || say "going on with the package lists that there are"
  "${apt[@]}" install --no-install-recommends --no-remove "${missing[@]}" </dev/null >&2 ||
    die "could not install these packages: ${missing[*]}"
}

# Prints the name of this system's release, such as bookworm, or nothing if it is not Debian.
debian_codename() (
  # shellcheck source=/dev/null
  if . /etc/os-release && [[ $ID == debian ]]; then echo "${VERSION_CODENAME-}"; fi
)

# Prints the mirror that this system takes Debian from, or nothing if it is not Debian.
debian_mirror() {
  # shellcheck disable=SC2016  # apt expands these.
  apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
    awk -v codename="$(debian_codename)" '
      $2 != "main" { next }
      # Other vendors name their suites after the release too, but have no "-updates".
      $1 == codename "-updates" && !updates { updates = $3 }
      $1 == codename && !release { release = $3 }
      END { print updates ? updates : release }'
}

# private_apt SUITE PROGRAM ARGUMENT...: runs an apt program that sees SUITE alone and keeps its
# state in .deps. The system's proxy settings apply; its sources and update hooks do not.
private_apt() {
  local state=$deps_dir/apt/$1
  "$2" -c "$state/apt.conf" "${@:3}"
}

# Fetches the package lists of a suite, unless they are less than an hour old.
update_suite() {
  local suite=$1 state=$deps_dir/apt/$1
  [[ -z $(find "$state/updated" -mmin -60 2>/dev/null) ]] || return 0
  if ! have apt-get || [[ ! -r $debian_keyring ]]; then
    die "fetching from Debian's $suite needs apt and the package debian-archive-keyring"
  fi

  local mirror=${DEBIAN_MIRROR:-$(debian_mirror)}
  [[ -n $mirror ]] || die "apt names no Debian mirror here: set DEBIAN_MIRROR to the URL of one"

  mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
  : >"$state/status"
  echo "deb [signed-by=$debian_keyring] $mirror $suite main" >"$state/sources.list"
  cat >"$state/apt.conf" <<EOF
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/empty";
Dir::Etc::Preferences "$state/empty/preferences";
Dir::Etc::PreferencesParts "$state/empty";
Dir::State::Lists "$state/lists";
Dir::State::status "$state/status";
Dir::Cache "$state/cache";
Acquire::Languages "none";
Acquire::Retries "3";
APT::Sandbox::User "$(id -un)";
#clear APT::Default-Release;
#clear APT::Update;
EOF
  say "fetching the package list of Debian's $suite"
  private_apt "$suite" apt-get -qq --error-on=any update >&2 ||
    die "could not fetch the package list of Debian's $suite"
  touch "$state/updated"
}

unpack_package() {
  local suite=$1 dest=$2 package=$3 download=$deps_dir/apt/$1/download
  update_suite "$suite"
  say "unpacking $package from Debian's $suite"
  rm -rf "$download"
  mkdir -p "$download" "$dest/.unpacked"
  (cd "$download" && private_apt "$suite" apt-get -qq download "$package" >&2) ||
    die "could not download $package from Debian's $suite"
  dpkg-deb -x "$download"/*.deb "$dest" || die "could not unpack $package into $dest"
  rm -r "$download"
  touch "$dest/.unpacked/$package"
}

# unpack_debian SUITE DEST PACKAGE...: unpacks the packages, without what they depend on, into DEST.
unpack_debian() {
  local suite=$1 dest=$2 package
  for package in "${@:3}"; do
    [[ -e $dest/.unpacked/$package ]] ||
      locked "apt-$suite" unpack_package "$suite" "$dest" "$package"
  done
}

# debian_depends SUITE PACKAGE: prints the names that PACKAGE depends on, one a line. Of
# alternatives it prints the first.
debian_depends() {
  local record
  locked "apt-$1" update_suite "$1" || exit
  record=$(private_apt "$1" apt-cache show --no-all-versions "$2") ||
    die "Debian's $1 has no package $2"
  sed -n 's/^Depends: //p' <<<"$record" | tr , '\n' | awk '{ sub(/:.*/, "", $1); print $1 }'
}

has_header() { [[ -e $deps_dir/include/$1 || -e /usr/include/$1 || -e /usr/local/include/$1 ]]; }

# unpack_headers PACKAGE FOLDER PROBE FILE...: unless the header FOLDER/PROBE exists, fills
# .deps/include/FOLDER with the FILEs from Debian 13's PACKAGE.
unpack_headers() {
  local package=$1 folder=$2 probe=$3 work=$deps_dir/headers.partial
  has_header "$folder/$probe" && return
  have apt-get || die "$folder/$probe is missing. Install the equivalent of Debian 13's $package."
  rm -rf "$work" "$deps_dir/include/$folder"
  unpack_debian trixie "$work" "$package"
  mkdir -p "$work/$folder" "$deps_dir/include"
  (cd "$work/usr/include/$folder" && cp -RL "${@:4}" "$work/$folder")
  mv "$work/$folder" "$deps_dir/include/"
  rm -r "$work"
}

# Provides the headers that Debian 12 lacks. cmake/dependencies.cmake looks for the same two.
set_up_headers() {
  locked headers unpack_headers libze-dev level_zero ze_ddi_common.h .
  locked headers unpack_headers linux-libc-dev drm xe_drm.h drm.h drm_mode.h xe_drm.h i915_drm.h
}

# install_conda NAME PROBE ARGUMENT...: unless .deps/NAME/PROBE exists, has micromamba install
# conda-forge packages there. The folder is moved, so they must not depend on its path.
install_conda() {
  local name=$1 dest=$deps_dir/$1
  [[ -e $dest/$2 ]] && return
  have micromamba || die "micromamba is missing. It fetches $name from conda-forge: see" \
    "https://mamba.readthedocs.io. Plain tools/test works without it."
  say "fetching $name from conda-forge"
  rm -rf "$dest" "$dest.partial"
  micromamba create --quiet --yes --root-prefix "$deps_dir/mamba" --prefix "$dest.partial" \
    --override-channels --channel conda-forge "${@:3}" >&2 || die "could not fetch $name"
  mv "$dest.partial" "$dest"
}

# install_loader VERSION [MICROMAMBA OPTION...]: puts a Level Zero loader in .deps/loader-VERSION.
install_loader() { install_conda "loader-$1" lib/libze_loader.so.1 "${@:2}" "level-zero=$1"; }

set_up_lint_tools() {
  # From version 22 it passes over system headers, which makes it four times as fast.
  locked conda install_conda clang-tidy-22 bin/clang-tidy clang-tools=22.1 clang-22
  # That version rejects a header of Debian 12's RapidJSON.
  unpack_debian trixie "$deps_dir/rapidjson" rapidjson-dev
  # Versions differ in layout, and Debian 13 lacks this one.
  have clang-format-16 ||
    locked conda install_conda clang-format-16 bin/clang-format-16 clang-format-16
}

# Debian 13's loader, in .deps/loader-1.20.6/lib. It needs that release's C++ library, which needs
# its C library, so it runs only under the ld.so that is there too.
unpack_debian_loader() {
  local dest=$deps_dir/loader-1.20.6 work=$deps_dir/loader.partial
  [[ -e $dest/lib/ld.so ]] && return
  rm -rf "$dest" "$work"
  unpack_debian trixie "$work" libze1 libstdc++6 libgcc-s1 libc6
  mkdir -p "$dest/lib"
  cp -P "$work"/usr/lib/*-linux-*/lib*.so.* "$dest/lib"
  cp "$work"/usr/lib/*-linux-*/ld*.so.* "$dest/lib/ld.so"
  rm -r "$work"
}

set_up_debian_loader() { locked debian-loader unpack_debian_loader; }

set_up_conda_loaders() {
  # Not 1.21.2: when it intercepts, its zesDriverGet calls through a table that it never loaded.
  locked conda install_loader 1.21.1 --no-deps
  locked conda install_loader 1.29 --no-deps
  # This one needs a newer libstdc++ than Debian 12's, so it brings its own.
  locked conda install_loader 1.33
}

# Installing these would start a daemon on every interface, and put an init system into a container.
set_up_fleet_tools() {
  unpack_debian bookworm "$deps_dir/prometheus" prometheus
  unpack_debian bookworm "$deps_dir/systemd" systemd libsystemd-shared
}

set_up_kubernetes() { locked conda install_conda kubernetes bin/kube-apiserver kubernetes-server etcd; }

# Intel's driver, with the loader and the C and C++ libraries that it needs.
intel_dir=$deps_dir/intel
set_up_intel() {
  unpack_debian sid "$intel_dir" libze-intel-gpu1 libze1 libigdgmm12 libc6 libstdc++6 libgcc-s1
}

# build_product FOLDER: brings the driver and zes-top up to date there, silently if they are.
build_product() {
  ninja -C "$1" zes-top | sed -uE '/^ninja: (Entering|no work)|Re-checking globbed/d'
}
