#!/bin/busybox sh
# shellcheck shell=dash
# The first process of guest.py's machine. It mounts what the host shares. Then,
# for each directory that the console names, it runs the script that is there.
set -e
/bin/busybox --install -s /bin

share() {
	mkdir -p "/new$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "/new$2"
}

depmod
modprobe -q virtio_pci || true # Some kernels have it built in.
modprobe -a 9pnet_virtio 9p
mkdir /new
mount -t tmpfs -o mode=755,size=80% root /new
share debian /debian ro,cache=loose
while read -r tag path options; do
	share "$tag" "$path" "$options"
done </shares

cd /new
mkdir -p usr lib sbin proc sys dev tmp root
chmod 1777 tmp
for directory in usr lib sbin; do
	mount --bind debian/$directory $directory
done
cp -a /bin debian/etc .
printf 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >etc/passwd
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t tracefs tracefs sys/kernel/tracing
mount -t devtmpfs devtmpfs dev
ln -s /proc/self/fd dev/fd
ip link set lo up
stty -echo

# shellcheck disable=SC2016  # the new shell expands them
exec switch_root /new /bin/sh -c '
	echo "guest: ready"
	while read -r job; do
		(cd "$job" && exec sh -e .script </dev/null >/tmp/.output 2>&1)
		status=$?
		cp /tmp/.output /tmp/*.out "$job" 2>/dev/null
		rm /tmp/.output
		echo "guest: status $status"
	done'
