#!/bin/bash
# Gives a worker its local API balancer, as a static pod.  Usage: REGISTRY (CONTROL_PLANE_NAME ADDRESS)...
set -eu
mkdir -p /etc/kubekey/haproxy /etc/kubernetes/manifests
cat >/etc/kubekey/haproxy/haproxy.cfg <<CONFIG
global
    maxconn 1000

defaults
    option redispatch
    retries 5
    timeout connect 30s
    timeout client 15m
    timeout server 15m

frontend healthz
  bind *:8081
  mode http
  monitor-uri /healthz

frontend kube_api_frontend
  bind 127.0.0.1:6443
  mode tcp
  default_backend kube_api_backend

backend kube_api_backend
  mode tcp
  balance leastconn
  option httpchk GET /healthz
  http-check expect status 200
  default-server inter 15s
$(printf '  server %s %s:6443 check check-ssl verify none\n' "${@:2}")
CONFIG
cat >/etc/kubernetes/manifests/haproxy.yaml <<MANIFEST
apiVersion: v1
kind: Pod
metadata:
  name: haproxy
  namespace: kube-system
  labels:
    k8s-app: kube-haproxy
spec:
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  priorityClassName: system-node-critical
  terminationGracePeriodSeconds: 1
  containers:
  - name: haproxy
    image: $1/library/haproxy:2.9.6-alpine
    imagePullPolicy: IfNotPresent
    volumeMounts:
    - mountPath: /usr/local/etc/haproxy/
      name: etc-haproxy
      readOnly: true
  volumes:
  - name: etc-haproxy
    hostPath:
      path: /etc/kubekey/haproxy
MANIFEST
