# shellcheck shell=bash
# shellcheck disable=SC2034  # The scripts that source this file use the lists.
# The system packages that the project needs, by their names in Debian 12.

run_packages=(
  g++ cmake ninja-build pkg-config
  libspdlog-dev libfmt-dev libexpected-dev
  libpci-dev pci.ids
  libtomlplusplus-dev nlohmann-json3-dev
  libcli11-dev libncurses-dev libcap-dev libutf8proc-dev libarchive-dev
  prometheus-cpp-dev libcivetweb-dev
)

deb_packages=("${run_packages[@]}" dpkg-dev file)

test_packages=(
  "${deb_packages[@]}"
  # Test programs, and what they drive zes-top with.
  libgtest-dev libgmock-dev librapidcheck-dev jq tmux python3-jsonschema
  # The fleet tests. The library brings in what the unpacked systemd-analyze links.
  curl libsystemd-shared
  # Lint, and the second compiler.
  git clang-16 clang-format-16 libclang-rt-16-dev llvm-16 shellcheck
  # The QEMU rig.
  make qemu-system-x86 cpio libelf1 linux-perf intel-gpu-tools
)
