#!/usr/bin/env bash
# Puts the preload back for a script that replaces NODE_OPTIONS.
warrant_folder=${0%/shims/*}
. "$warrant_folder/shim.sh"
drop_entries PATH "${0%/*}"
while IFS= read -r warrant_line; do
  case $warrant_line in NODE_OPTIONS=*) warrant_words=${warrant_line#*=} ;; esac
done <"$warrant_folder/options"
case ${NODE_OPTIONS-} in *"$warrant_words"*) ;; *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$warrant_words" ;; esac
exec node "$@"
