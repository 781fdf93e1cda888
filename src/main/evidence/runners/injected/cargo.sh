#!/usr/bin/env bash
# Records that cargo test ran, and where its packages are. The results are read from its output.
warrant_folder=${0%/shims/*}
. "$warrant_folder/shim.sh"
drop_entries PATH "${0%/*}"

record_workspace() {
  local word previous= command= toolchain=() manifest=()
  for word; do
    case $previous in --manifest-path) manifest=(--manifest-path "$word") ;; esac
    case $word in
      --) break ;;
      +*) toolchain=("$word") ;;
      --manifest-path=*) manifest=("$word") ;;
      -*) ;;
      *) case $previous in --color | --config | -Z) ;; *) command=${command:-$word} ;; esac ;;
    esac
    previous=$word
  done
  case $command in test | t) ;; *) return ;; esac
  new_report cargo || return
  leave_environment
  cargo "${toolchain[@]}" metadata --no-deps --offline --format-version 1 "${manifest[@]}" \
    </dev/null >"$warrant_report" 2>/dev/null
}

record_workspace "$@"
exec cargo "$@"
