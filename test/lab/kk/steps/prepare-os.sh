#!/bin/bash
# KubeKey's OS preparation, which it repeats on every listed host.  Usage: NAME HOSTS_BLOCK
set -eu
hostname "$1"
echo "$1" >/etc/hostname
mkdir -p /etc/kubernetes/{manifests,pki} /etc/cni/net.d /opt/cni/bin /usr/local/bin/kube-scripts
# Whatever the CNI.
mkdir -p /var/lib/calico

swapoff -a
sed -i '/^[^#]*swap/s/^/#/' /etc/fstab
for setting in net.ipv4.ip_forward net.bridge.bridge-nf-call-{arp,ip6,ip}tables; do
  grep -qx "$setting = 1" /etc/sysctl.conf && continue
  sed -i "/^#\\? *$setting *=/d" /etc/sysctl.conf
  echo "$setting = 1" >>/etc/sysctl.conf
done
sysctl -qep
printf 'br_netfilter\noverlay\n' >/etc/modules-load.d/kubekey-br_netfilter.conf
for firewall in firewalld ufw; do
  if systemctl --quiet is-active $firewall; then systemctl --quiet disable --now $firewall; fi
done
update-alternatives --quiet --set iptables /usr/sbin/iptables-legacy

sed -i '/# kubekey hosts BEGIN/,/# kubekey hosts END/d' /etc/hosts
printf '# kubekey hosts BEGIN\n%s\n# kubekey hosts END\n' "$2" >>/etc/hosts
