# shellcheck shell=bash
# What the fleet tests share. ctest sets ZES_TOP and ZES_SHIM_DEPS; PATIENCE_S shortens a failure.
set -euo pipefail
shopt -s inherit_errexit

fleet_dir=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
# shellcheck disable=SC2034  # The tests use it.
deploy_dir=$fleet_dir/../../../tools/deploy
PATH=$ZES_SHIM_DEPS/prometheus/usr/bin:$PATH
patience_s=${PATIENCE_S:-60}

work=$(mktemp -d)
declare -A pid_of=() address_of=()

clean_up() {
  ((${#pid_of[@]} == 0)) || kill -KILL "${pid_of[@]}" || true
  wait
  rm -rf "$work"
} 2>/dev/null
trap clean_up EXIT

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# eventually WHAT COMMAND...: repeats COMMAND until it passes, or fails with its last output.
eventually() {
  local deadline_s=$((SECONDS + patience_s))
  until "${@:2}" >"$work/last_try" 2>&1; do
    ((SECONDS < deadline_s)) || fail "$1"$'\n'"$(<"$work/last_try")"
    sleep 0.2
  done
  echo "ok: $1"
}

# read_address NAME PATTERN: takes the first group of PATTERN from NAME's log.
read_address() {
  local log
  log=$(<"$work/$1.log")
  echo "$log"
  [[ $log =~ $2 ]] && address_of[$1]=${BASH_REMATCH[1]}
}

# start NAME PATTERN COMMAND...: runs a server, and waits for it to log its address.
start() {
  : >"$work/$1.log"
  "${@:3}" 2>>"$work/$1.log" &
  pid_of[$1]=$!
  eventually "$1 listens" read_address "$1" "$2"
}

stop() {
  kill "${pid_of[$1]}"
  wait "${pid_of[$1]}" || fail "$1 ended with status $?"
  unset "pid_of[$1]"
}

# start_exporter NAME ADDRESS OPTION...
start_exporter() {
  start "$1" 'serving http://([0-9.:]+)/metrics' "$ZES_TOP" serve -s 100 --listen "${@:2}"
}

# get NAME PATH [CURL OPTION...]
get() {
  curl --disable --silent --show-error --fail-with-body --noproxy '*' --max-time "$patience_s" \
    "${@:3}" "http://${address_of[$1]}$2"
}
