#!/bin/sh
# Runs a program for Windows, and then ends Wine's server. It runs within `enter.sh`.
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/tmp}"
/usr/lib/wine/wine64 "$@"
status=$?
/usr/lib/wine/wineserver64 --kill
/usr/lib/wine/wineserver64 --wait
exit $status
