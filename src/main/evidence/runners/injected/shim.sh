# What the shims share. Each has set $warrant_folder to the recording's folder.
# They are Bash scripts, since dash would drop the variables whose names it cannot hold.

# Takes the entries that begin with $2 out of the list of folders in the variable $1.
drop_entries() {
  eval "warrant_rest=\${$1-}:"
  warrant_kept=
  while [ -n "$warrant_rest" ]; do
    case ${warrant_rest%%:*} in "$2"*) ;; *) warrant_kept=$warrant_kept:${warrant_rest%%:*} ;; esac
    warrant_rest=${warrant_rest#*:}
  done
  if [ -n "${warrant_kept#:}" ]; then export "$1=${warrant_kept#:}"; else unset "$1"; fi
}

# Takes the recording out of the environment, so that the programs which tests start are left alone.
leave_environment() {
  drop_entries PATH "$warrant_folder/"
  drop_entries PYTHONPATH "$warrant_folder/"
  while IFS= read -r warrant_line; do
    warrant_name=${warrant_line%%=*} warrant_words=${warrant_line#*=}
    eval "warrant_value=\${$warrant_name-}"
    case $warrant_value in
      "$warrant_words") unset "$warrant_name" ;;
      *"$warrant_words"*)
        warrant_kept=${warrant_value%%"$warrant_words"*}
        export "$warrant_name=${warrant_kept% }${warrant_value#*"$warrant_words"}"
        ;;
    esac
  done <"$warrant_folder/options"
}

# Makes an empty report of the kind $1. Process ids repeat between containers, so mktemp names it.
new_report() {
  warrant_report=$(mktemp "$warrant_folder/reports/$1.$(date +%s).XXXXXX" 2>/dev/null)
}
