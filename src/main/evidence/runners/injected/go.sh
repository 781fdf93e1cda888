#!/usr/bin/env bash
# Runs `go test` with -json, keeps the events, and prints them as the command would have.
warrant_folder=${0%/shims/*}
. "$warrant_folder/shim.sh"
drop_entries PATH "${0%/*}"

run() {
  local all=("$@") place=() word style=local code is_test=
  # -C has to be the first flag, before or after `test`.
  while :; do
    case ${1-} in
      -C) place=("$1" "${2-}") && shift 2 || break ;;
      -C=*) place=("$1") && shift ;;
      test) [ -z "$is_test" ] && is_test=1 && shift || break ;;
      *) break ;;
    esac
  done
  [ -n "$is_test" ] && command -v awk >/dev/null || exec go "${all[@]}"

  local -a flags
  read -r -a flags <<<"${GOFLAGS-}"
  for word in "${flags[@]}" "$@"; do
    case ${word/#--/-} in
      -args) break ;;
      -c | -n | -h | -help | -json=false | -list | -list=* | -bench | -bench=* | -fuzz | -fuzz=*) exec go "${all[@]}" ;;
      -json | -json=true) style=json ;;
      -v | -v=true | -test.v | -test.v=true) [ $style = json ] || style=verbose ;;
      -*) ;;
      .* | */* | all) [ $style != local ] || style=packages ;;
    esac
  done
  new_report go || exec go "${all[@]}"
  leave_environment

  {
    (cd "${place[1]-${place[0]:+${place[0]#-C=}}}" 2>/dev/null; echo "module command-line-arguments $(pwd -P)")
    go "${place[@]}" list -m -f 'module {{.Path}} {{.Dir}}' </dev/null 2>/dev/null
  } >"$warrant_report"
  go "${place[@]}" test -json "$@" | tee -a "$warrant_report" | LC_ALL=C awk -v style=$style -f "$warrant_folder/go-plain.awk"
  code=${PIPESTATUS[0]}
  echo "exit $code" >>"$warrant_report"
  if [ "$code" = 1 ] && [ $style = packages ]; then echo FAIL; fi
  exit "$code"
}

run "$@"
