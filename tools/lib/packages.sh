# shellcheck shell=bash
# shellcheck disable=SC2034  # The scripts that source this file use the lists.
# The system packages that the project needs, on Debian 12 and 13. It follows deps.sh.

run_packages=(
  g++ cmake ninja-build pkg-config
  libspdlog-dev libfmt-dev libexpected-dev
  libpci-dev pci.ids
  libtomlplusplus-dev nlohmann-json3-dev rapidjson-dev libpugixml-dev
  libcli11-dev libncurses-dev libcap-dev libutf8proc-dev libarchive-dev libzstd-dev
  libmicrohttpd-dev libgnutls28-dev libsystemd-dev
)

deb_packages=("${run_packages[@]}" dpkg-dev file)

if [[ $(debian_codename) == trixie ]]; then
  clang_version=19 libelf=libelf1t64 clang_format=()
else
  clang_version=16 libelf=libelf1 clang_format=(clang-format-16)
fi

test_packages=(
  "${deb_packages[@]}"
  # Test programs, and what they drive zes-top with.
  libgtest-dev libgmock-dev librapidcheck-dev jq openssl tmux python3-jsonschema zstd xz-utils
  strace
  # The fleet tests, and what Debian 12's unpacked systemd-analyze links.
  curl libapparmor1 libgcrypt20 libip4tc2 libkmod2 libseccomp2
  # The QEMU rig. Its kernel is Debian 12's, whose modules need that compiler.
  gcc-12 make qemu-system-x86 cpio "$libelf" linux-perf intel-gpu-tools
)

# The second compiler, with libFuzzer and the symboliser.
clang_packages=(git "clang-$clang_version" "libclang-rt-$clang_version-dev" "llvm-$clang_version")

# They make the image of Debian 13, and judge the package.
system_packages=(mmdebstrap squashfs-tools-ng uidmap lintian)

lint_packages=(git shellcheck "${clang_format[@]}")
