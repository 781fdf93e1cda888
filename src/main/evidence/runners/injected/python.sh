#!/usr/bin/env bash
# Puts the hooks back for a command that replaces PYTHONPATH.
warrant_folder=${0%/shims/*}
. "$warrant_folder/shim.sh"
drop_entries PATH "$warrant_folder/shims/python"
drop_entries PYTHONPATH "$warrant_folder/"
PYTHONPATH=$warrant_folder/python${PYTHONPATH:+:$PYTHONPATH} exec "${0##*/}" "$@"
