# shellcheck shell=bash
# A Prometheus for the tests, and assertions on its answers. Source lib.sh first.
# shellcheck disable=SC2154  # lib.sh sets the variables.

# start_prometheus RULES EXPORTER...: scrapes each exporter, with its name as the instance.
start_prometheus() {
  local name
  {
    cat <<EOT
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: ["$1"]
scrape_configs:
  - job_name: zes
    static_configs:
EOT
    for name in "${@:2}"; do
      echo "      - {targets: ['${address_of[$name]}'], labels: {instance: $name}}"
    done
  } >"$work/prometheus.yml"
  start prometheus 'Listening on" address=([0-9.:]+).*ready to receive' \
    prometheus --config.file="$work/prometheus.yml" --storage.tsdb.path="$work/data" \
    --web.listen-address=127.0.0.1:0
}

# query PROMQL: prints the answer as one object, from each series' label values to its number. The
# values are joined with spaces, in the order of the labels' names.
query() {
  get prometheus /api/v1/query --data-urlencode "query=$1" | jq -ce '
    if .status != "success" then error(.error) else .data.result end
    | map({key: (.metric | del(.__name__) | to_entries | sort_by(.key) | map(.value) | join(" ")),
           value: (.value[1] | tonumber)})
    | from_entries'
}

# answers PROMQL FILTER [JQ OPTION...]: whether the jq FILTER holds for the answer.
answers() {
  local answer
  answer=$(query "$1") || return
  echo "$1 gave $answer"
  jq -e "${@:2}" <<<"$answer"
}

expect_data() { eventually "data from $1" answers "$1" 'length > 0 and all(isnan | not)'; }

# expect_near WHAT PROMQL OBJECT: the answer has just the keys of OBJECT, each within 0.01.
expect_near() {
  # shellcheck disable=SC2016  # jq expands these.
  eventually "$1" answers "$2" --argjson wanted "$3" \
    'keys == ($wanted | keys) and all(to_entries[]; .value - $wanted[.key] | fabs <= 0.01)'
}
