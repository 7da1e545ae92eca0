#!/bin/sh
# Usage: CREDENTIALS LEFTOVER...   Removes the leftovers in that order. Follows observe.sh and guards.sh.
# Whatever is already gone is passed over, so the script can be cut off and run again.
# shellcheck disable=SC2154 # open_backup sets $backup

# shellcheck disable=SC2034 # guards.sh reads it
credentials=$1
shift
plan=$(printf '%s\n' "$@")
tab=$(printf '\t')

planned() {
  printf '%s\n' "$plan" | grep -q "^$1"
}

save() {
  name=$1
  shift
  command -v "$1" >/dev/null || return 0
  saved=$(free_name "$name")
  if "$@" >"$saved" && flush "$saved"; then return; fi
  rm -f "$saved"
  fail "cannot save $name in $backup"
}

save_network() {
  save leftovers.tsv printf '%s\n' "$plan"
  save links.txt ip -d address show
  save routes.txt ip route show table all
  save routing-rules.txt ip rule show
  save mounts.txt cat /proc/self/mountinfo
  for tool in $(printf '%s\n' "$plan" | awk -F '\t' '$1 == "iptables" { print $2 }' | sort -u); do
    save "$tool.rules" "$tool-save"
  done
  if planned nft-table; then save nftables.rules nft list ruleset; fi
  # An older ipset cannot save a newer one's sets. Those that go hold only what their owner derives from the cluster.
  if planned ipset; then ipset save >"$(free_name ipsets.txt)" 2>/dev/null || true; fi
  if planned virtual-server; then save ipvs.txt ipvsadm -S -n; fi
}

remove_docker_containers() {
  names=$(docker_containers) || fail 'Docker does not list its containers'
  [ -n "$names" ] || return 0
  # shellcheck disable=SC2086 # a name has no space
  volumes=$(nameless_volumes $names)
  # shellcheck disable=SC2086 # a name has no space
  docker -H unix:///var/run/docker.sock rm -f $names >/dev/null
  [ -z "$(docker_containers)" ] || fail "Docker does not remove the pods' containers"
  printf '%s\n' "$volumes" | while read -r volume folder; do
    # Docker refuses one that another container uses.
    if [ -n "$volume" ] && ! holds_files "$folder"; then docker -H unix:///var/run/docker.sock volume rm "$volume" >/dev/null 2>&1; fi
  done
}

# containerd's CRI plugin remembers pods until it starts again. Other containers outlive a restart, unless a unit is tied to it.
restart_containerd_if_harmless() {
  [ "$(systemctl show -p KillMode containerd 2>/dev/null)" = KillMode=process ] || return 0
  for unit in $(systemctl show -p BoundBy -p RequiredBy -p ConsistsOf containerd | cut -d = -f 2); do
    if systemctl is-active --quiet "$unit"; then return 0; fi
  done
  systemctl try-restart containerd || fail 'containerd does not start again'
}

remove_containerd_containers() {
  ids=$(containerd_containers) || fail 'containerd does not list its containers'
  [ -n "$ids" ] || return 0
  for id in $ids; do
    k8s_ctr tasks delete --force "$id" >/dev/null 2>&1
    # Podman names its namespaces the same way, so only those that a pod's container refers to are taken.
    info=$(k8s_ctr containers info "$id")
    namespace=$(printf '%s\n' "$info" | sed -n 's|.*"/\(var/\)\{0,1\}run/netns/\(cni-[0-9a-f-]*\)".*|\2|p' | head -n 1)
    if [ -n "$namespace" ]; then ip netns delete "$namespace" 2>/dev/null; fi
    # The CRI plugin would delete the volumes that the image made, once their container is gone.
    volumes=$(printf '%s\n' "$info" | sed -n "s|.*\"\(/[^\"]*/io.containerd.grpc.v1.cri/containers/$id/volumes\)/.*|\1|p" | head -n 1)
    if [ -n "$volumes" ] && holds_files "$volumes"; then move_to_backup "$volumes"; fi
    k8s_ctr containers delete "$id" >/dev/null
  done
  [ -z "$(containerd_containers)" ] || fail "containerd does not remove the pods' containers"
  restart_containerd_if_harmless
}

# Never lazily, and never a file system that holds data.
unmount() {
  while type=$(mounts_within "$1" | TARGET=$1 awk 'substr($0, length($1) + 2) == ENVIRON["TARGET"] { type = $1 } END { print type }') && [ -n "$type" ]; do
    case $type in
      tmpfs | cgroup2 | pod-files) umount "$1" || fail "cannot unmount $1" ;;
      *) refuse live-volume-mounts "$1" ;;
    esac
  done
}

# One transaction for a table: the rules that lead to the component's chains, then those chains. Policies and other
# rules are not mentioned, and --noflush keeps them. iptables.ts picks the same way for the plan.
drop_rules() {
  for attempt in 1 2 3; do
    changes=$("$1-save" -t "$2" | CHAINS=$3 RULES=$4 awk '
      function target(rule) {
        gsub(/"([^"\\]|\\.)*"/, "", rule)
        return match(rule, / -[jg] [^ ]+/) ? substr(rule, RSTART + 4, RLENGTH - 4) : ""
      }
      /^:/ && substr($1, 2) ~ ENVIRON["CHAINS"] { own[substr($1, 2)] = 1 }
      /^-A / {
        rule[++rules] = $0; chain[rules] = $2
        if ($0 ~ ENVIRON["RULES"] && target($0) ~ /^CNI-(DN-|SN-)?[0-9a-f]+$/) own[target($0)] = 1
      }
      END {
        for (i = 1; i <= rules; i++)
          if (!(chain[i] in own) && (rule[i] ~ ENVIRON["RULES"] || target(rule[i]) in own)) print "-D" substr(rule[i], 3)
        for (name in own) print "-F " name
        for (name in own) print "-X " name
      }')
    [ -n "$changes" ] || return 0
    if printf '*%s\n%s\nCOMMIT\n' "$2" "$changes" | "$1-restore" --noflush; then return 0; fi
    # Another program may hold the lock, and older versions cannot wait for it.
    sleep "$attempt"
  done
  fail "$1-restore does not remove the old rules of the $2 table"
}

# The kernel lets go of a set a moment after the last rule that used it.
destroy_set() {
  for pause in 0 1 2; do
    sleep $pause
    if ipset destroy "$1" 2>/dev/null || ! ipset list -n "$1" >/dev/null 2>&1; then return 0; fi
  done
  fail "ipset $1 is still in use"
}

delete_link() {
  if { ip -4 route show; ip -6 route show; } 2>/dev/null | grep '^default' | sed 's/$/ /' | grep -qF " dev $1 "; then
    fail "link $1 carries the default route"
  fi
  ip link delete dev "$1" 2>/dev/null || ! ip link show dev "$1" >/dev/null 2>&1 || fail "cannot delete link $1"
}

# Runs a deletion for which the given message means that there was nothing to delete.
unless_gone() {
  gone=$1
  shift
  said=$("$@" 2>&1) || printf '%s\n' "$said" | grep -qiE "$gone" || fail "$*: $said"
}

# shellcheck disable=SC2086 # a route and a routing rule are several words
remove() {
  case $1 in
    containers) "remove_$2_containers" ;;
    mount) unmount "$2" ;;
    iptables) drop_rules "$2" "$3" "$4" "$5" ;;
    nft-table) unless_gone 'no such file' nft delete table "$2" "$3" ;;
    ipset) destroy_set "$2" ;;
    virtual-server) unless_gone 'no such service' ipvsadm -D "--$2-service" "$3" ;;
    routing-rule) unless_gone 'no such file' ip "-$2" rule delete $3 ;;
    route) unless_gone 'no such process|cannot find device' ip "-$2" route delete $3 ;;
    address) unless_gone 'cannot assign|not found|cannot find device' ip address delete "$3" dev "$2" ;;
    link) delete_link "$2" ;;
    path) move_to_backup "$2" ;;
  esac
}

refuse_if_found etcd-data "$(etcd_data)"
refuse_other_roles
refuse_if_found live-volume-mounts "$(kubelet_mounts volume)"
if ! planned kubelet; then
  # The host has joined something since it was observed.
  refuse_if_found stale-kubelet-state "$(kubelet_kubeconfigs; if kubelet_running; then echo 'a running kubelet'; fi)"
fi

start_backup
save_network
if planned kubelet || planned "path$tab/etc/systemd/"; then retire_kubelet; fi
remove_hold
# Until it stopped, the kubelet could still mount a volume.
refuse_if_found live-volume-mounts "$(kubelet_mounts volume)"

while IFS=$tab read -r kind first second third fourth; do
  remove "$kind" "$first" "$second" "$third" "$fourth" </dev/null
done <<PLAN
$plan
PLAN

if planned "path$tab/etc/systemd/"; then systemctl daemon-reload; fi
echo "backup $backup"
