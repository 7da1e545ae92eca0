#!/bin/sh
first_line() {
  line=
  [ -r "$2" ] && read -r line <"$2"
  echo "$1=$line"
}

echo '@@ values'
first_line hostname /proc/sys/kernel/hostname
first_line machineId /etc/machine-id
first_line productUuid /sys/class/dmi/id/product_uuid
echo "networkStack=$(cat /proc/sys/kernel/random/boot_id) $(readlink /proc/self/ns/net)"
first_line selinux /sys/fs/selinux/enforce
[ -e /sys/fs/cgroup/cgroup.controllers ] && echo cgroup=2
for manager in apt-get dnf yum; do
  command -v "$manager" >/dev/null && echo "packageManager=$manager" && break
done
echo '@@ uname'
uname -rm || exit
echo '@@ cpus'
nproc || exit
echo '@@ memory'
grep MemTotal /proc/meminfo || exit
echo '@@ os'
cat /etc/os-release 2>/dev/null || cat /usr/lib/os-release 2>/dev/null
exit 0
