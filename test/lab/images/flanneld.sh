#!/bin/sh
# Stands in for flanneld with its VXLAN backend: the same links, routes, rules, files and Node
# annotations, kept up to date from a watch on the Nodes.
set -eu
tools=/usr/local/sbin
account=/var/run/secrets/kubernetes.io/serviceaccount
prefix=flannel.alpha.coreos.com
network=$(jq -r .Network /etc/kube-flannel/net-conf.json)

api() {
  path=$1
  shift
  curl -fsSN --connect-timeout 5 --cacert $account/ca.crt -H "Authorization: Bearer $(cat $account/token)" \
    "$@" "https://$API_SERVER/api/v1/$path"
}

create_link() {
  subnet=$(api "nodes/$NODE_NAME" | jq -r '.spec.podCIDR // empty')
  if [ -z "$subnet" ]; then
    echo "Error registering network: failed to acquire lease: node \"$NODE_NAME\" pod cidr not assigned" >&2
    exit 1
  fi
  device=$($tools/ip -j route show default | jq -r '.[0].dev')
  public_ip=$($tools/ip -j -4 addr show "$device" | jq -r '.[0].addr_info[0].local')
  mtu=$(($(cat "/sys/class/net/$device/mtu") - 50))
  if [ ! -e /sys/class/net/flannel.1 ]; then
    $tools/ip link add flannel.1 mtu $mtu type vxlan id 1 local "$public_ip" dev "$device" dstport 8472 nolearning
  fi
  $tools/ip -4 addr flush dev flannel.1
  $tools/ip addr add "${subnet%/*}/32" dev flannel.1
  $tools/ip link set flannel.1 up
}

add_rules() {
  $tools/iptables-restore -w --noflush <<RULES
*filter
:FLANNEL-FWD - [0:0]
-A FLANNEL-FWD -s $network -m comment --comment "flanneld forward" -j ACCEPT
-A FLANNEL-FWD -d $network -m comment --comment "flanneld forward" -j ACCEPT
COMMIT
*nat
:FLANNEL-POSTRTG - [0:0]
-A FLANNEL-POSTRTG -s $network -d $network -m comment --comment "flanneld masq" -j RETURN
-A FLANNEL-POSTRTG ! -s $network -d $subnet -m comment --comment "flanneld masq" -j RETURN
-A FLANNEL-POSTRTG -s $network ! -d 224.0.0.0/4 -m comment --comment "flanneld masq" -j MASQUERADE
-A FLANNEL-POSTRTG ! -s $network -d $network -m comment --comment "flanneld masq" -j MASQUERADE
COMMIT
RULES
  jump -t filter FORWARD -m comment --comment 'flanneld forward' -j FLANNEL-FWD
  jump -t nat POSTROUTING -m comment --comment 'flanneld masq' -j FLANNEL-POSTRTG
}

jump() {
  table=$2
  shift 2
  $tools/iptables -w -t "$table" -C "$@" 2>/dev/null || $tools/iptables -w -t "$table" -A "$@"
}

announce() {
  printf 'FLANNEL_NETWORK=%s\nFLANNEL_SUBNET=%s.1/24\nFLANNEL_MTU=%s\nFLANNEL_IPMASQ=true\n' \
    "$network" "${subnet%.*}" $mtu >/run/flannel/subnet.env
  cp /flannel /opt/cni/bin/.flannel && mv /opt/cni/bin/.flannel /opt/cni/bin/flannel
  cp /etc/kube-flannel/cni-conf.json /etc/cni/net.d/10-flannel.conflist
  jq -n --arg p $prefix --arg ip "$public_ip" --arg mac "$(cat /sys/class/net/flannel.1/address)" '{
    metadata: {annotations: {
      "\($p)/backend-type": "vxlan", "\($p)/backend-data": ({VNI: 1, VtepMAC: $mac} | tojson),
      "\($p)/public-ip": $ip, "\($p)/kube-subnet-manager": "true"}},
    status: {conditions: [{type: "NetworkUnavailable", status: "False", reason: "FlannelIsUp",
      message: "Flannel is running on this node", lastTransitionTime: (now | todate)}]}}' |
    api "nodes/$NODE_NAME/status" -X PATCH -H 'Content-Type: application/strategic-merge-patch+json' \
      --data-binary @- -o /dev/null
}

# Without a version, newer API servers hold the first events back until their cache has caught up with etcd.
follow_peers() {
  api 'nodes?watch=1&resourceVersion=0' | jq --unbuffered -r --arg p $prefix '
    .type as $event | .object | .metadata.annotations as $notes
    | select(.metadata.name != env.NODE_NAME and $notes["\($p)/backend-data"] and .spec.podCIDR)
    | [$event, .spec.podCIDR, $notes["\($p)/public-ip"], ($notes["\($p)/backend-data"] | fromjson.VtepMAC)]
    | join(" ")' |
    while read -r event range address mac; do
      gateway=${range%/*}
      if [ "$event" = DELETED ]; then
        $tools/ip route del "$range" dev flannel.1 || true
        $tools/ip neigh del "$gateway" dev flannel.1 || true
        $tools/bridge fdb del "$mac" dev flannel.1 dst "$address" || true
      else
        $tools/ip neigh replace "$gateway" lladdr "$mac" dev flannel.1 nud permanent
        $tools/bridge fdb replace "$mac" dev flannel.1 dst "$address" self permanent
        $tools/ip route replace "$range" via "$gateway" dev flannel.1 onlink
      fi
    done
}

trap 'exit 0' TERM INT
create_link
add_rules
announce
echo "Stand-in for flanneld: $subnet over VXLAN from $public_ip"
while :; do
  follow_peers || true
  sleep 1
done &
wait
