#!/bin/sh
# Read-only functions. The facts and the cleaning share them, so both see a host the same way. Follows processes.sh.

# Prints the value of a flag of the running kubelet.
kubelet_flag() {
  may_run kubelet || return 0
  for pid in $(host_processes kubelet); do
    tr '\0' '\n' <"/proc/$pid/cmdline" | sed -n "s/^--$1=//p; /^--$1\$/{n;p;}"
  done 2>/dev/null | tail -n 1
}

# Succeeds for a kubelet that lasts. One with no settings yet is started again and again, and dies as soon as it looks for them.
kubelet_running() {
  may_run kubelet || return
  settings=$(kubelet_flag config)
  if [ -n "$settings" ] && [ ! -e "$settings" ]; then seconds=30; else seconds=2; fi
  for pid in $(host_processes kubelet); do
    awk -v seconds=$seconds 'NR == 1 { now = $1 } NR == 2 { old = now - $22 / 100 >= seconds } END { exit !old }' \
      /proc/uptime "/proc/$pid/stat" 2>/dev/null && return 0
  done
  return 1
}

kubelet_kubeconfigs() {
  for file in "$(kubelet_flag kubeconfig)" /etc/kubernetes/kubelet.conf /var/lib/kubelet/kubeconfig \
    /etc/kubernetes/bootstrap-kubelet.conf; do
    if [ -f "$file" ]; then printf '%s\n' "$file"; fi
  done
}

# Prints a user's kubeconfig, unless it is on a network share, where it is other machines' too.
home_kubeconfig() {
  home=$(getent passwd "$1" | cut -d : -f 6)
  case $(stat -f -c %T "${home:-/root}/.kube/config" 2>/dev/null) in
    '' | nfs* | cifs | smb* | ceph | fuse* | afs | lustre | gpfs) ;;
    *) printf '%s\n' "${home:-/root}/.kube/config" ;;
  esac
}

kubelet_folders() {
  {
    echo /var/lib/kubelet
    kubelet_flag root-dir
    sed -n 's/^[^#]*--root-dir[= ]\(\/[^" ]*\).*/\1/p' /etc/default/kubelet /etc/sysconfig/kubelet \
      /var/lib/kubelet/kubeadm-flags.env /etc/systemd/system/kubelet.service.d/*.conf 2>/dev/null
  } | while IFS= read -r folder; do readlink -m "$folder"; done | sort -u
}

# Prints "TYPE TARGET" for each mount at or below a path. The mount table is the only witness: a bind mount has its parent's device.
# A subPath of a pod's own files, such as a ConfigMap's, gets the type pod-files. Also in mounts.ts.
mounts_within() {
  FOLDER=$1 awk '{
    target = $5
    gsub(/\\040/, " ", target); gsub(/\\011/, "\t", target); gsub(/\\134/, "\\", target)
    for (i = 7; $i != "-" && i < NF; i++);
    of_pod = $4 ~ "/pods/[^/]+/volumes/kubernetes[.]io~(secret|projected|downward-api|configmap|empty-dir)/[^/]+/."
    if (index(target "/", ENVIRON["FOLDER"] "/") == 1) print (of_pod ? "pod-files" : $(i + 1)), target
  }' /proc/self/mountinfo
}

# Anything in /var/lib/etcd counts, since `kubeadm reset` empties that folder whatever it holds.
etcd_data() {
  if [ -e /var/lib/etcd ] && [ -n "$(find /var/lib/etcd/ -mindepth 1 -maxdepth 1 ! -name lost+found 2>/dev/null)" ]; then echo /var/lib/etcd; fi
  sed -n "s/[\"'\r]//g; s/^ETCD_DATA_DIR=//p" /etc/etcd.env /etc/etcd/etcd.conf /etc/default/etcd 2>/dev/null | while IFS= read -r folder; do
    if [ "$folder" != /var/lib/etcd ] && [ -d "$folder/member" ]; then printf '%s\n' "$folder"; fi
  done
}

control_plane_manifests() {
  for name in kube-apiserver kube-controller-manager kube-scheduler etcd; do
    for file in "/etc/kubernetes/manifests/$name".*; do
      if [ -f "$file" ]; then printf '%s\n' "$file"; fi
    done
  done
}

# These use the same link and chain names as a kubeadm node, but keep their credentials elsewhere.
other_distributions() {
  for file in /var/lib/rancher/k3s/agent/kubelet.kubeconfig /var/lib/rancher/rke2/agent/kubelet.kubeconfig \
    /var/lib/k0s/kubelet.conf /var/snap/microk8s/current/credentials/kubelet.config \
    /etc/kubernetes/ssl/kubecfg-kube-node.yaml; do
    if [ -f "$file" ]; then echo "$file"; fi
  done
  for pid in $(host_processes 'k3s(-agent|-server)?|k8e(-agent|-server)?|rke2|k0s|kubelite'); do
    echo "process $(cat "/proc/$pid/comm")"
  done
}

docker_containers() {
  docker_runs || return 0
  docker -H unix:///var/run/docker.sock ps -a --filter label=io.kubernetes.docker.type --format '{{.Names}}'
}

# Prints "NAME FOLDER" for each nameless volume of these containers.
nameless_volumes() {
  [ $# -gt 0 ] || return 0
  docker -H unix:///var/run/docker.sock inspect -f '{{range .Mounts}}{{.Name}} {{.Source}}{{"\n"}}{{end}}' "$@" |
    grep -E '^[0-9a-f]{64} ' | sort -u
}

# What cannot be read may hold anything.
holds_files() {
  first_file=$(find "$1/" ! -type d -print -quit 2>/dev/null) || return 0
  [ -n "$first_file" ]
}

k8s_ctr() {
  ctr --address /run/containerd/containerd.sock --namespace k8s.io "$@"
}

# The label leaves out what an operator started in the same namespace with ctr or nerdctl.
containerd_containers() {
  [ -S /run/containerd/containerd.sock ] && containerd_runs || return 0
  command -v ctr >/dev/null || return 0
  k8s_ctr containers list --quiet 'labels."io.cri-containerd.kind"'
}
