# shellcheck shell=bash
# What the scripts in the guest share. Each gets the package as its argument.
set -euo pipefail
shopt -s inherit_errexit

export PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
card=0000:01:00.0
cp "$1" /tmp/zes-shim.deb
cd /tmp || exit
hostname localhost
echo '127.0.0.1 localhost' >/etc/hosts

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  journalctl --no-pager --lines 40 --unit 'zes-*' --unit libvirtd >&2
  exit 1
}

# check WHAT COMMAND...
check() {
  local output
  output=$("${@:2}" 2>&1) || fail "$1"$'\n'"$output"
  echo "ok at $SECONDS s: $1"
}

# Repeats a command for up to two minutes, since an emulated machine is slow.
patiently() {
  local deadline_s=$((SECONDS + 120))
  until "$@" >last_try 2>&1; do
    ((SECONDS < deadline_s)) || { cat last_try && return 1; }
    sleep 0.5
  done
}

# says PATTERN COMMAND...: whatever its exit code is.
says() {
  local output
  output=$("${@:2}" 2>&1) || true
  echo "$output"
  [[ $output =~ $1 ]]
}

not() { ! "$@"; }

# manual PAGE TEXT: prints the page's first code block that holds TEXT.
manual() {
  awk -v text="$2" '/^```/ { if (inside && index(block, text)) { printf "%s", block; exit }
                             inside = !inside; block = ""; next }
                    { block = block $0 "\n" }' "$here/../../../docs/$1.md" | grep ^
}

install_package() { apt-get install --quiet --yes "${1:-/tmp/zes-shim.deb}"; }

# Three VFs, whose ccs0 is 10, 20 and 30% busy.
program_the_card() {
  echo 3 >/sys/bus/pci/devices/$card/sriov_numvfs
  local vf
  for vf in 1 2 3; do echo "$vf 0 ccs0 ${vf}00" >/sys/kernel/debug/standin/$card/load; done
}

# shows FILTER COMMAND...: the command's JSON passes a jq filter, in which `percent` is ccs0's load.
shows() {
  "${@:2}" --json -n 1 -s 3000 | tee /dev/stderr |
    jq -ne 'def percent: .engines[] | select(.name == "ccs0") | .busy * 20 | round * 5; input | '"$1"
}

# shows_the_host COMMAND...
shows_the_host() { shows '[.devices[0].functions[] | percent] == [0, 10, 20, 30]' "$@"; }

# metric PATTERN [CURL_ARGUMENT...]: prints the value of the first series that matches.
metric() {
  local arguments=("${@:2}")
  curl --silent --show-error --fail "${arguments[@]:-http://127.0.0.1:9733/metrics}" >page &&
    grep -m 1 -E "^$1" page | sed 's/.* //' | grep .
}

# exports_the_load [CURL_ARGUMENT...]: VF 3 has worked three times as long as VF 1.
exports_the_load() {
  local series='zes_function_busy_seconds_total.*"ccs0".*function="'
  metric "${series}1" "$@" >/dev/null && grep -E "^${series}[13]" page | tee /dev/stderr |
    awk '{ s[NR] = $NF } END { exit !(s[1] > 0.1 && s[2] > 2.9 * s[1] && s[2] < 3.1 * s[1]) }'
}

is_active() { systemctl is-active "$1"; }
