#!/bin/bash
# Lays out the cache of a real kk 3.1.12 or 4.0.6 from the lab's own binaries, under the names that those releases
# look for with containerd. The same kit always gives the same bytes, because kk 3 checks them.
# Usage: real-kk-cache.sh KIT WORK_FOLDER 3.1|4 KUBERNETES ARCH
set -euo pipefail
kit=$1 cache=$2 release=$3 kubernetes=v$4 arch=$5
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The lab has neither helm nor crictl. kk only copies them, as long as it pulls no images.
for tool in helm crictl; do
  printf '#!/bin/sh\necho "The lab has no real %s." >&2\nexit 1\n' $tool >"$scratch/$tool"
done

# plain PATH SOURCE
plain() { [[ -f $cache/$1 ]] || install -D "$2" "$cache/$1"; }

# archive PATH FOLDER_INSIDE SOURCE...
archive() {
  local file=$cache/$1 tree
  [[ ! -f $file ]] || return 0
  tree=$(mktemp -d -p "$scratch")
  mkdir -p "${file%/*}"
  install -D -t "$tree/$2" "${@:3}"
  (cd "$tree" && find . -type f -printf '%P\n' | LC_ALL=C sort | tar -c --mtime=@0 --numeric-owner -T -) | gzip -1n >"$file"
}

if [[ $release == 4 ]]; then
  cache=$cache/kubekey
  archive "helm/v3.13.3/$arch/helm-v3.13.3-linux-$arch.tar.gz" "linux-$arch" "$scratch/helm"
  cni=v1.9.1 cni_folder=cni/plugins crictl=v1.31.0 containerd=1.6.20 containerd_folder=v1.6.20
else
  plain "helm/v3.18.5/$arch/helm" "$scratch/helm"
  cni=v1.2.0 cni_folder=cni crictl=v1.29.0 containerd=1.7.13 containerd_folder=1.7.13
fi
for program in kubeadm kubelet kubectl; do plain "kube/$kubernetes/$arch/$program" "$kit/bin/$program"; done
plain "runc/v1.1.12/$arch/runc.$arch" "$kit/runtime/containerd/runc"
archive "$cni_folder/$cni/$arch/cni-plugins-linux-$arch-$cni.tgz" . "$kit"/cni/*
archive "crictl/$crictl/$arch/crictl-$crictl-linux-$arch.tar.gz" . "$scratch/crictl"
archive "etcd/v3.4.16/$arch/etcd-v3.4.16-linux-$arch.tar.gz" "etcd-v3.4.16-linux-$arch" "$kit"/bin/etcd{,ctl}
archive "containerd/$containerd_folder/$arch/containerd-$containerd-linux-$arch.tar.gz" bin \
  "$kit"/runtime/containerd/{containerd*,ctr}
