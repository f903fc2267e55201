# Starts two PoCL-Remote servers, and runs a program as their client. It runs in network and
# process namespaces of its own, so the servers are out of reach and end with it.
# Arguments: PoCL-Remote's folder, and the program's command line. If HIDDEN_FOLDER is set, the
# servers see an empty folder there, as they would on another machine.
set -eu
prefix=$1
shift
ip link set lo up
export OCL_ICD_VENDORS="$prefix/etc/OpenCL/vendors"
hide='[ -z "${HIDDEN_FOLDER:-}" ] || mount -t tmpfs none "$HIDDEN_FOLDER" && exec "$@"'
for port in 21998 22998; do
    POCL_DEVICES=cpu unshare --mount sh -c "$hide" - \
        "$prefix/bin/pocld" -a 127.0.0.1 -p $port >/dev/null 2>&1 &
    export FIRST_SERVER=${FIRST_SERVER:-$!}
    timeout 30 sh -c "until ss -ltn | grep -q :$port; do sleep 0.1; done"
done
export POCL_DEVICES="remote remote"
export POCL_REMOTE0_PARAMETERS=127.0.0.1:21998/0 POCL_REMOTE1_PARAMETERS=127.0.0.1:22998/0
# Not `exec`: the shell reports a signal as an exit code.
timeout 60 "$@" || exit
