#!/bin/sh
# Read-only. Usage: find-credentials.sh "[homes] [node] [backups]" SSH_USER. Follows observe.sh.
# Prints "SORT<tab>SITE<tab>PATH<tab>BASE64" for what may be a credential. A site is the host itself, or one backup of it.

show() {
  printf '%s\t%s\t%s\t%s\n' "$1" "$site" "$2" "$(printf '%s' "${3-}" | base64 | tr -d '\n')"
}

# The arguments are folders, and then tests, for find.
kubeconfigs() {
  find -H "$@" -type f -size -2048 -exec grep -lE '^users:|"users" *:' {} + 2>/dev/null | while IFS= read -r file; do
    show kubeconfig "$(readlink -f "$file")" "$(cat "$file")"
  done
}

certificates() {
  cat "$@" 2>/dev/null | sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'
}

# In a backup, a second attempt's copy has a number after its name.
node_files() {
  for file in "$site"/etc/kubernetes/pki/ca.crt*; do
    if [ -f "$file" ]; then show authority "$file" "$(certificates "$file")"; fi
  done
  for keys in "$site"/var/lib/kubelet/pki*; do
    for file in "$keys"/kubelet*; do
      if [ -f "$file" ] || [ -L "$file" ]; then show key "$file" "$(certificates "$keys"/kubelet-client*)"; fi
    done
  done
  for file in "$site"/etc/kubernetes/kubeadm-config.yaml* "$site"/tmp/kubekey/etc/kubernetes/kubeadm-config.yaml; do
    if [ -f "$file" ]; then show join-config "$file" "$(cat "$file")"; fi
  done
  printf '%s\n' "$NODEJOIN_KEYS" | while read -r pattern; do
    for file in "$site"$pattern; do if [ -f "$file" ]; then show unsigned "$file"; fi; done
  done
  kubelet_folders | while IFS= read -r folder; do
    for volume in "$site$folder"/pods*/*/volumes/kubernetes.io~secret/* "$site$folder"/pods*/*/volumes/kubernetes.io~projected/*; do
      if [ -d "$volume" ] && [ ! -L "$volume" ] && [ -n "$(ls -A "$volume")" ]; then show unsigned "$volume"; fi
    done
  done
}

# There the admin kubeconfig belongs.
[ -z "$(control_plane_manifests)" ] || exit 0

for place in $1; do
  site=
  case $place in
    homes)
      # On the machine that nodejoin runs on, these are the operator's own.
      [ "$(cat /proc/sys/kernel/random/boot_id) $(readlink /proc/self/ns/net)" != "$NODEJOIN_BASTION" ] || continue
      for user in root "$2" "${SUDO_USER:-root}"; do
        config=$(home_kubeconfig "$user")
        if [ -n "$config" ]; then kubeconfigs "$config" -maxdepth 0; fi
      done
      ;;
    node)
      kubeconfigs /etc/kubernetes /etc/cni/net.d /var/lib/kubelet/kubeconfig
      node_files
      ;;
    backups)
      for site in "$NODEJOIN_BACKUPS"/*/files "$NODEJOIN_BACKUPS"/*/replaced; do
        [ -d "$site" ] || continue
        kubeconfigs "$site" -name 'pods*' -prune -o
        node_files
      done
      ;;
  esac
done
