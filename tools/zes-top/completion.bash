# shellcheck shell=bash
# Bash completion for zes-top. It does not need the bash-completion package.

_zes_top_devices() {
  local node link
  for node in "${ZES_SHIM_ROOT-}"/sys/class/drm/card*; do
    [[ ${node##*/} == *-* ]] && continue # a connector
    link=$(readlink -f -- "$node/device") && [[ -e $link ]] && echo "${node##*/} ${link##*/}"
  done
}

# _zes_top_reply TYPED COMPGEN_ARGUMENT...: readline replaces only what follows the last colon.
_zes_top_reply() {
  local typed=$1 done_part=
  shift
  [[ $typed == *:* && $COMP_WORDBREAKS == *:* ]] && done_part=${typed%:*}:
  mapfile -t COMPREPLY < <(compgen "$@" -- "$typed")
  COMPREPLY=("${COMPREPLY[@]#"$done_part"}")
}

_zes_top() {
  # COMP_WORDS is split at colons, which addresses and backends have.
  local line=${COMP_LINE:0:COMP_POINT} words word command=
  read -r -a words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  local typed=${words[-1]} previous=${words[-2]}
  for word in "${words[@]:1:${#words[@]}-2}"; do
    case $word in
      list | serve | record | replay | report | import | advise | doctor | exec | intel_gpu_top) command=${command:-$word} ;;
      --) command=program ;;
    esac
  done

  # An empty reply falls back to file names.
  COMPREPLY=()
  case $command:$previous in
    program:--) _zes_top_reply "$typed" -c && return ;;
    program:* | *:--owners | *:--capture | *:--history | *:--publish | *:--tls-* | intel_gpu_top:-[osnd]) return ;;
    *:-n | *:--count | *:-s | *:--interval | *:--listen | *:--from | *:--speed | *:--max-wait | *:--since | *:--until | *:--keep* | *:--host) compopt +o default 2>/dev/null; return ;;
    *:--by) _zes_top_reply "$typed" -W 'owner client day month' && return ;;
    *:-d | *:--device) _zes_top_reply "$typed" -W "$(_zes_top_devices)" && return ;;
    *:--backend)
      _zes_top_reply "$typed" -W 'auto sysfs mock mock:arc-pro mock:igpu mock:two-tile
        mock:noisy-neighbour mock:barrier-deadlock mock:transcode-farm replay: relay:'
      return
      ;;
  esac

  [[ ($command == re* || $command == advise || $command == import) && $typed != -* ]] && return # a recording

  local offers='--backend --demo --help'
  case $command in
    list) offers+=' --device --json --owners' ;;
    serve) offers+=' --listen --publish --tls-cert --tls-key --tls-client-ca --history --keep --keep-size --device --interval --owners' ;;
    record) offers+=' --device --owners --count --interval --force' ;;
    replay) offers='--help --device --owners --since --until --from --speed --count --max-wait --table --json --csv' ;;
    report) offers='--help --since --until --by --device --owners --table --json --csv' ;;
    import) offers='--help --history --host' ;;
    advise) offers+=' --since --until --device --owners --max-wait --json' ;;
    doctor) offers+=' --device --capture' ;;
    exec) offers+=' --overlay --' ;;
    intel_gpu_top) offers='-J -l -c -s -n -o -d -p -L -h' ;;
    *)
      offers+=' --device --count --interval --table --json --csv --owners --exact --max-wait --version'
      offers+=' list serve record replay report import advise doctor exec intel_gpu_top'
      ;;
  esac
  _zes_top_reply "$typed" -W "$offers"
}

complete -o default -F _zes_top zes-top
