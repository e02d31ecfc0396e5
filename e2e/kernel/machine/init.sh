#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It stays, to reap orphans, until the agent ends.
/bin/busybox --install -s /bin
export PATH=/bin

mkdir -p /proc /sys /dev /etc /root /tmp
chmod 1777 /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ip link set lo up

echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
echo 'root:x:0:' >/etc/group

insmod /modules/virtio_mmio.ko
insmod /modules/virtio_console.ko
until [ -e /dev/vport0p1 ]; do sleep 0.05; done
agent /dev/vport0p1
poweroff -f
