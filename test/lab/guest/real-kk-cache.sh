#!/bin/bash
# Lays out the cache of a real kk 1.1.1, 2.3.2, 3.1.12 or 4.0.6 from the lab's own binaries, under the names that the
# release looks for. The same kit always gives the same bytes, because kk 1 to 3 check them.
# Usage: real-kk-cache.sh KIT WORK_FOLDER 1.1|2.3|3.1|4 KUBERNETES ARCH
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

if [[ $release == 1.1 ]]; then
  for program in "$kit"/bin/{kubeadm,kubelet,kubectl} "$scratch/helm"; do
    plain "$kubernetes/$arch/${program##*/}" "$program"
  done
  archive "$kubernetes/$arch/cni-plugins-linux-$arch-v0.8.6.tgz" . "$kit"/cni/*
  exit
fi

containerd() {
  plain "runc/v1.1.12/$arch/runc.$arch" "$kit/runtime/containerd/runc"
  archive "containerd/$1/$arch/containerd-${1#v}-linux-$arch.tar.gz" bin "$kit"/runtime/containerd/{containerd*,ctr}
}

case $release in
  2.3)
    cni=cni/v0.9.1 crictl=v1.24.0 etcd=v3.4.13
    plain "helm/v3.9.0/$arch/helm" "$scratch/helm"
    archive "docker/20.10.8/$arch/docker-20.10.8.tgz" docker "$kit"/runtime/*/*
    ;;
  3.1)
    cni=cni/v1.2.0 crictl=v1.29.0 etcd=v3.5.24
    plain "helm/v3.18.5/$arch/helm" "$scratch/helm"
    containerd 1.7.13
    ;;
  4)
    cache=$cache/kubekey cni=cni/plugins/v1.9.1 crictl=v1.31.0 etcd=v3.4.16
    archive "helm/v3.13.3/$arch/helm-v3.13.3-linux-$arch.tar.gz" "linux-$arch" "$scratch/helm"
    containerd v1.6.20
    ;;
esac
for program in kubeadm kubelet kubectl; do plain "kube/$kubernetes/$arch/$program" "$kit/bin/$program"; done
archive "$cni/$arch/cni-plugins-linux-$arch-${cni##*/}.tgz" . "$kit"/cni/*
archive "crictl/$crictl/$arch/crictl-$crictl-linux-$arch.tar.gz" . "$scratch/crictl"
archive "etcd/$etcd/$arch/etcd-$etcd-linux-$arch.tar.gz" "etcd-$etcd-linux-$arch" "$kit"/bin/etcd{,ctl}
