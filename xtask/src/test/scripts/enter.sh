#!/bin/sh
# Runs a program with the /usr of an unpacked Debian. No other process sees the change.
# Arguments: that Debian's folder, and the program's command line. If EMULATOR is set, it runs the
# programs for AArch64, which needs Linux 6.7.
set -eu
if [ "${1:-}" != --inside ]; then
    exec unshare --map-root-user --mount sh "$0" --inside "$@"
fi
root=$2
shift 2
if [ -n "${EMULATOR:-}" ]; then
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    # An ELF file names its processor at byte 18. With F, the emulator is opened now.
    printf '%s' ":aarch64:M:18:\\xb7\\x00::$EMULATOR:F" >/proc/sys/fs/binfmt_misc/register
fi
# Rust or the workspace may be in these.
for folder in /usr/local /usr/src; do
    [ ! -d $folder ] || mount --rbind $folder "$root$folder"
done
mount --rbind "$root/usr" /usr
export PATH=/usr/bin:/usr/sbin
exec "$@"
