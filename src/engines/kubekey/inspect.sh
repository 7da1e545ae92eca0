#!/bin/sh
# What kk will trip over or change on a host, as NAME=VALUE lines. Changes nothing.
# Usage: ROLE TOOLS TIMEZONE DEVICE... The role is etcd, joining or other; what only one needs is read for that one alone.
role=$1 tools=$2 zone=$3
shift 3
for device; do
  lsblk -rno FSTYPE,MOUNTPOINT "$device" 2>/dev/null | while read -r line; do echo "disk=$device $line"; done
done
# shellcheck disable=SC2046 # one word for each unit
set -- $(systemctl is-active firewalld etcd kubelet 2>/dev/null)
active() { [ "$1" = active ] || [ "$1" = reloading ]; }
property() { systemctl show -p "$2" "$1" 2>/dev/null | cut -d= -f2-; }

echo "hostname=$(uname -n)"
for tool in $tools; do
  command -v "$tool" >/dev/null || echo "missing=$tool"
done

if grep -sqE '^(ID_LIKE=(debian|"rhel fedora")|ID="?kylin"?)$' /etc/os-release; then echo getsPackages=yes; fi

if active "$1"; then echo firewall=firewalld; fi
if ufw status 2>/dev/null | grep -q '^Status: active'; then echo firewall=ufw; fi
if [ "$(getenforce 2>/dev/null)" = Enforcing ]; then echo selinux=enforcing; fi
if [ "$(wc -l </proc/swaps)" -gt 1 ]; then echo swap=on; fi
# kk's pattern for swap takes any line with these three letters.
awk '/^[^#]*swa/ && $3 != "swap" { print "fstabMount=" $2 }' /etc/fstab 2>/dev/null
if [ "$role" != joining ]; then crontab -l 2>/dev/null | grep '^[^#]*[^#[:space:]].*#' | sed 's/.*/cronJob=yes/'; fi
if [ -e /usr/sbin/iptables-legacy ] && iptables --version 2>/dev/null | grep -q nf_tables; then echo iptables=nft; fi
if [ -n "$zone" ] && [ "$(date +%z)" != "$(TZ=$zone date +%z)" ]; then echo timezone=other; fi
sed -nE 's/^(server|pool)[[:space:]]+([^[:space:]]+).*/timeServer=\2/p' /etc/chrony.conf /etc/chrony/chrony.conf 2>/dev/null
sed -n 's/^[ -]*image: */haproxy=/p' /etc/kubernetes/manifests/haproxy.yaml 2>/dev/null

# Under kk 1 this is a script that would start a container.
if [ "$role" = etcd ] && [ "$(head -c 2 /usr/local/bin/etcd 2>/dev/null)" != '#!' ]; then
  /usr/local/bin/etcd --version 2>/dev/null | sed -n 's/^etcd Version: /etcdVersion=/p'
fi
if active "$2" || [ -f /etc/kubernetes/manifests/etcd.yaml ]; then
  echo etcd=running
elif [ "$role" = etcd ] && [ "$(property etcd LoadState)" = loaded ]; then
  echo etcd=stopped
fi

if [ "$role" = joining ]; then
  if [ "$(property kubelet LoadState)" = loaded ]; then echo "kubeletUnit=$(property kubelet FragmentPath)"; fi
  containerd --version 2>/dev/null | sed 's/^/containerd=/'
  docker --version 2>/dev/null | sed 's/^/docker=/'
fi
if active "$3"; then echo kubelet=active; fi
sed -n 's/^kind: *"*\([A-Za-z]*\).*/kubeadmKind=\1/p' /etc/kubernetes/kubeadm-config.yaml 2>/dev/null
if [ -f /var/lib/nodejoin/hosts-before-kk ]; then echo cutOff=yes; fi
exit 0
