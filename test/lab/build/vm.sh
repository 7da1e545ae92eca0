#!/bin/bash
# Builds a node's disk for a virtual machine, with Debian's own kernel. Gives OUT/kernel, OUT/disk and the key OUT/id.
# Usage: vm.sh OUT SYSTEM [FOLDER]   with a folder of files to lay over it
set -euo pipefail
out=$1 system=$2 extra=${3:-}
root=$out/tmp/root
mkdir -p "$out"/tmp/{root,upper,work,kernel}
cd "$out/tmp"

# The cloud kernel has NVMe and ext4 built in, so it needs no initramfs.
package=$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/ *Depends: //p' | head -n 1)
apt-get -qq -o APT::Sandbox::User=root download "$package"
dpkg-deb --extract linux-image-*.deb kernel
cp kernel/boot/vmlinuz-* "$out/kernel"

mount -t overlay overlay -o "lowerdir=$system/containerd-node:$system/containerd:$system/base,upperdir=upper,workdir=work" root
rm -r "$root/usr/lib/modules/lab"
modules=$(find kernel -path '*/lib/modules/*' -prune)
cp -a "$modules" "$root/usr/lib/modules/"
chroot "$root" depmod "${modules##*/}"

ssh-keygen -q -t ed25519 -N '' -C lab -f "$out/id"
ssh-keygen -q -t ed25519 -N '' -C vm -f "$root/etc/ssh/ssh_host_ed25519_key"
install -D -m 600 "$out/id.pub" "$root/root/.ssh/authorized_keys"
echo 'HostKey /etc/ssh/ssh_host_ed25519_key' >"$root/etc/ssh/sshd_config.d/lab.conf"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
echo 'nameserver 127.0.0.1' >"$root/etc/resolv.conf"
echo 'makestep 1 3' >"$root/etc/chrony/chrony.conf"
# The kernel's command line gives these. With no such file at all, systemd would enable every unit.
rm -f "$root/etc/hostname"
: >"$root/etc/machine-id"

# eth0 leads to the other machine, and eth1 only carries the login.
cat >"$root/etc/systemd/system/lab-network.service" <<'UNIT'
[Unit]
Before=network.target
[Service]
Type=oneshot
ExecStart=sh -ec 'modprobe -a virtio_pci virtio_net; ip address add $$LAB_ADDRESS/24 dev eth0; ip address add 10.0.2.15/24 dev eth1; ip link set eth0 up; ip link set eth1 up; ip route add default dev eth0'
[Install]
WantedBy=multi-user.target
UNIT
chroot "$root" systemctl --quiet enable lab-network.service

[[ -z $extra ]] || cp -a "$extra/." "$root/"
mkfs.ext4 -q -d "$root" "$out/disk" 20G
cd "$out"
umount "$root"
rm -rf "$out/tmp"
