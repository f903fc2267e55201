#!/bin/sh
# Runs a program in a virtual machine that has a DRM device, without which Mesa shares nothing
# between OpenGL and OpenCL. The guest has no network, and reads this machine's files.
# Arguments: the unpacked Debian's folder, and the program's command line. It runs within `enter.sh`.
set -eu
root=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$work/initrd/host"
cp /usr/bin/busybox "$work/initrd"

modules="netfs 9pnet 9pnet_virtio 9p drm drm_kms_helper drm_shmem_helper vgem"
for module in $modules; do
    busybox xzcat "$(busybox find /usr/lib/modules -name "$module.ko.xz")" >"$work/initrd/$module.ko"
done

quoted() { printf "'%s' " "$(printf '%s' "$1" | busybox sed "s/'/'\\\\''/g")"; }
{
    # Only these variables reach the guest. Its /dev/shm is the one place that it can write.
    export -p | busybox grep -E '^export (CL_HL|OCL|RUST|MESA|GALLIUM|LIBGL|VK)[A-Z_]*='
    echo "export PATH=/usr/bin HOME=/dev/shm TMPDIR=/dev/shm CL_HL_CACHE_DIR=/dev/shm"
    echo "cd $(quoted "$PWD")"
    for word; do quoted "$word"; done
} >"$work/initrd/command"

cat >"$work/initrd/init" <<END
#!/busybox sh
for module in $modules; do /busybox insmod /\$module.ko; done
/busybox mount -t 9p -o ro,cache=loose,msize=512000 host /host
/busybox mount -t proc none /host/proc
/busybox mount -t sysfs none /host/sys
/busybox mount -t devtmpfs none /host/dev
/busybox mkdir /host/dev/shm
/busybox stty -onlcr
/busybox chroot /host /usr/bin/sh -c "\$(/busybox cat /command)"
echo \$? >/host/dev/ttyS1
/busybox poweroff -f
END
chmod +x "$work/initrd/init"
(cd "$work/initrd" && busybox find . | busybox cpio -o -H newc >../initrd.cpio 2>/dev/null)

timeout 900 qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 2G -nodefaults -display none -no-reboot \
    -kernel "$root"/boot/vmlinuz-* -initrd "$work/initrd.cpio" -append "console=ttyS0 loglevel=0 panic=-1" \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -serial stdio -serial "file:$work/status" </dev/null
busybox grep -q '^0' "$work/status"
