#!/bin/bash
# Gathers what is installed on hosts by copying, and the layers of the container images.
# Runs in a mount namespace of its own.  Usage: kit.sh OUT SYSTEM BINARIES CONTAINERD
set -euo pipefail
out=$1 system=$2 binaries=$3 containerd=$4
images=$(dirname "$0")/../images

mkdir -p "$out"/{bin,cni,layers,runtime/{containerd,docker},tmp/{tools,trees}}
cp -l "$binaries"/* "$out/bin/"
cp -rl "$system/older" "$out/"
cp -l "$system/tools/usr/bin/busybox" "$out/"
cp "$system"/tools/usr/lib/cni/{bandwidth,bridge,host-local,loopback,portmap} "$out/cni/"
cp -l "$containerd"/usr/bin/{containerd,containerd-shim-runc-v2,ctr} "$system/containerd/usr/sbin/runc" \
  "$out/runtime/containerd/"
cp -l "$system/docker/usr/bin/docker" "$system"/docker/usr/sbin/{dockerd,docker-proxy} "$out/runtime/docker/"
cp -l "$system/docker/usr/bin/tini-static" "$out/runtime/docker/docker-init"

tools=$out/tmp/tools
mount -t overlay overlay -o "lowerdir=$system/tools:$system/containerd-node:$system/containerd:$system/base" "$tools"
mount -t tmpfs tmpfs "$tools/tmp"

begin() {
  tree=$out/tmp/trees/$1
  mkdir -p "$tree"
}
# Copies the libraries that a program on the tools disk loads.
libraries() {
  local library
  for library in $(chroot "$tools" ldd "$1" | grep -o '/[^ ]*'); do
    install -D "$tools$(chroot "$tools" realpath "$library")" "$tree$library"
  done
}
# Copies programs from the tools disk to /usr/local/sbin.
programs() {
  local program
  for program; do
    install -D "$tools$(chroot "$tools" realpath "$program")" "$tree/usr/local/sbin/${program##*/}"
    libraries "$program"
  done
}

begin pause
chroot "$tools" gcc -Os -static -s -x c -o /tmp/pause - <"$images/pause.c"
install "$tools/tmp/pause" "$tree/pause"

begin busybox
install -D "$tools/bin/busybox" "$tree/bin/busybox"
for applet in $("$tree/bin/busybox" --list); do
  [[ $applet == busybox ]] || ln -s busybox "$tree/bin/$applet"
done
install -d -m 1777 "$tree/tmp"
install -d "$tree"/{etc,run,var}
ln -s ../run "$tree/var/run"
printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >"$tree/etc/passwd"

begin network
programs /bin/ip /sbin/bridge /usr/sbin/conntrack /sbin/ipset /usr/sbin/xtables-legacy-multi
for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-legacy-multi "$tree/usr/local/sbin/$name"; done
install -D -m 644 "$tools/etc/protocols" "$tree/etc/protocols"
(cd "$tools" && cp -a --parents usr/lib/*/xtables "$tree" && cp -L --parents lib/*/libm.so.6 "$tree")

begin flannel
programs /usr/bin/curl /usr/bin/jq
install -D "$images/flanneld.sh" "$tree/opt/bin/flanneld"
install "$images/flannel-cni.sh" "$tree/flannel"

begin node-cache
install "$images/node-cache.sh" "$tree/node-cache"

begin haproxy
programs /usr/sbin/haproxy

begin coredns
ln "$binaries/coredns" "$tree/coredns"

begin etcd
mkdir -p "$tree/usr/local/bin"
ln "$binaries"/etcd{,ctl} "$tree/usr/local/bin/"

for name in kube-{apiserver,controller-manager,scheduler,proxy}; do
  begin "$name"
  mkdir -p "$tree/usr/local/bin"
  ln "$binaries/$name" "$tree/usr/local/bin/"
  # Newer builds need the system's loader.
  libraries /bin/true
done

umount --recursive "$tools"
for tree in "$out"/tmp/trees/*; do tar -C "$tree" -cf "$out/layers/${tree##*/}.tar" .; done
rm -rf "$out/tmp"
