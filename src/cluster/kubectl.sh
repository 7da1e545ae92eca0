#!/bin/sh
# Comes before a script that calls run_kubectl, and takes its first argument for the kubeconfig.
# That is named outright, so that an ambient one can never point a run at another cluster.
kubeconfig=$1
shift

run_kubectl() {
  # While kk runs, or after it was cut off, the endpoint's name may be wrong or gone. This host's own API server is not.
  manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
  if [ "$kubeconfig" = /etc/kubernetes/admin.conf ] && [ -f /var/lib/nodejoin/hosts-before-kk ] && [ -f $manifest ]; then
    address=$(sed -n 's/^[ -]*--advertise-address=//p' $manifest)
    port=$(sed -n 's/^[ -]*--secure-port=//p' $manifest)
    case $address in *:*) address="[$address]" ;; esac
    if [ -n "$address" ]; then set -- --server "https://$address:${port:-6443}" "$@"; fi
  fi
  # Collecting garbage takes a fifth of a short kubectl run.
  GOGC=800 exec kubectl --kubeconfig "$kubeconfig" "$@"
}
