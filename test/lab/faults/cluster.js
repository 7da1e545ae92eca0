// Faults of the cluster, of its config and of kk. lib/faults.js explains the fields.

const deleteNodes = (label) =>
  `undo 'for node in $(kubectl get nodes -l ${label} -o jsonpath={..metadata.name}); do ` +
  `kubectl delete node $node --wait=false; kubectl delete pods -A --field-selector spec.nodeName=$node --force --wait=false; done'`;

export const CLUSTER_FAULTS = {
  'node-name-taken': {
    about: "A dead Node of another machine has the host's name",
    bastion: `
      ${deleteNodes('lab/dead')}
      jq -n --arg name $HOST '{apiVersion: "v1", kind: "Node", metadata: {name: $name, labels: {"lab/dead": ""}},
        status: {addresses: [{type: "InternalIP", address: "192.0.2.99"}],
          conditions: [{type: "Ready", status: "Unknown", reason: "NodeStatusUnknown",
            lastHeartbeatTime: (now - 86400 | todate), lastTransitionTime: (now - 86400 | todate)}],
          nodeInfo: {kubeletVersion: "v1.20.0", machineID: "dead0000000000000000000000000000"}}}' |
        kubectl create --validate=false -f -`,
  },
  'pod-cidr-exhausted': {
    about: 'Empty Nodes take every free pod range',
    bastion: `
      undo 'kubectl get pods -A -o json | jq "{kind, apiVersion, items: [.items[] | select(.spec | tostring | test(\\"filler-\\"))]}" | kubectl delete --force --wait=false -f -'
      undo 'kubectl delete --raw "/api/v1/nodes?labelSelector=lab/filler"'
      # Each Node brings its range. In a burst, 1.20's allocator books some twice, and never returns to the Nodes left without.
      kubectl get nodes -o json | jq '([range(64; 128) | "10.233.\\(.).0/24"] - [.items[].spec.podCIDR]) |
        {apiVersion: "v1", kind: "List", items: [to_entries[] |
        {apiVersion: "v1", kind: "Node", metadata: {name: "filler-\\(.key)", labels: {"lab/filler": ""}},
         spec: {podCIDR: .value, taints: [{key: "lab/filler", effect: "NoExecute"}]}}]}' | kubectl create --validate=false -f -`,
  },
  'config-drift': {
    about: 'The config names another Kubernetes version',
    bastion: `
      file=\${CONFIG/inventory/config}
      live=$(grep -om1 'version: v1[.0-9]*' $file)
      undo "sed -i 's/version: v1.23.10/$live/' $file"
      sed -i "s/$live/version: v1.23.10/" $file`,
  },
  'kk-download': {
    about: "kk's cache lacks kubeadm and kubelet, and the lab is offline",
    bastion: 'for file in $(find $PWD/kubekey -name kubeadm -o -name kubelet); do keep $file; rm $file; done',
  },
  'resolv-conf-missing': {
    about: "The cluster's kubelet config names systemd-resolved's file, which only the first nodes have",
    bastion: `
      file=/run/systemd/resolve/resolv.conf
      for node in host-{a,b,c}; do undo "ssh $node rm -r \${file%/*}"; ssh $node install -D /etc/resolv.conf $file; done
      map=$(kubectl -n kube-system get configmaps -o name | grep kubelet-config)
      kubectl -n kube-system get $map -o json | jq 'del(.metadata.resourceVersion)' >$UNDO/kubelet.json
      undo "kubectl replace -f $UNDO/kubelet.json"
      jq --arg line "resolvConf: $file" '.data.kubelet |= sub("resolvConf:.*\\n"; "") + $line + "\\n"' $UNDO/kubelet.json |
        kubectl replace -f -`,
  },
  'cluster-certs-expired': {
    about: "The API server's certificate has expired",
    cluster: true,
    controlPlane: `
      cd /etc/kubernetes/pki
      keep $PWD/apiserver.crt
      openssl x509 -x509toreq -in apiserver.crt -signkey apiserver.key -copy_extensions copy |
        openssl x509 -req -CA ca.crt -CAkey ca.key -copy_extensions copy -days -1 -out $UNDO/expired.crt
      cp $UNDO/expired.crt apiserver.crt
      timeout 90 sh -c 'while kubectl get --raw /healthz; do sleep 0.5; done'`,
  },
  'first-master-join-config': {
    about: "The control plane's kubeadm file holds only join settings",
    controlPlane: `put /etc/kubernetes/kubeadm-config.yaml 'apiVersion: kubeadm.k8s.io/v1beta2\\nkind: JoinConfiguration'`,
  },
  'token-invalid': {
    about: 'The controller manager, which signs join tokens, is not running',
    cluster: true,
    controlPlane: `
      manifest=/etc/kubernetes/manifests/kube-controller-manager.yaml
      undo "timeout 90 sh -c 'until curl -fsk https://127.0.0.1:10257/healthz; do sleep 0.5; done'"
      keep $manifest
      rm $manifest
      timeout 90 sh -c 'while pidof kube-controller-manager; do sleep 0.2; done'`,
  },
  'etcd-quorum-lost': {
    about: 'etcd is stopped, so the API is down',
    cluster: true,
    controlPlane: `undo 'systemctl start etcd'; systemctl stop etcd`,
  },
  'cluster-dns-down': {
    about: 'CoreDNS has no pod',
    cluster: true,
    bastion: `
      undo 'kubectl -n kube-system scale deployment coredns --replicas=2'
      kubectl -n kube-system scale deployment coredns --replicas=0
      timeout 90 sh -c 'while kubectl -n kube-system get pods -l k8s-app=kube-dns -o name | grep -q .; do sleep 0.3; done'`,
  },
  'sandbox-dies': {
    about: 'Pod default/starved-HOST has a memory limit of 500m, written for 500Mi',
    bastion: `
      undo "kubectl delete pod starved-$HOST --force --wait=false"
      jq -n --arg node $HOST --arg image $PAUSE '{apiVersion: "v1", kind: "Pod", metadata: {name: "starved-\\($node)"},
        spec: {nodeName: $node, automountServiceAccountToken: false, tolerations: [{operator: "Exists"}],
          containers: [{name: "app", image: $image, resources: {limits: {memory: "500m", cpu: "100m"}}}]}}' |
        kubectl create --validate=false -f -
      timeout 90 sh -c "until kubectl get events --field-selector type=Warning,involvedObject.uid=$(
        kubectl get pod starved-$HOST -o jsonpath={.metadata.uid}) -o name | grep -q .; do sleep 0.5; done"`,
  },
};
