#!/bin/sh
# Reads what matters only once a node has failed.

if command -v ethtool >/dev/null; then
  for path in /sys/class/net/*; do
    link=${path##*/}
    # A pod's link has a peer, and there may be hundreds.
    { read -r own <"$path/ifindex" && read -r peer <"$path/iflink" && [ "$own" = "$peer" ] && [ "$link" != lo ]; } 2>/dev/null || continue
    ethtool -k "$link" 2>/dev/null | grep -q 'tx-checksum-ip-generic: on' && echo "offloading $link"
  done
fi
dmesg 2>/dev/null | grep -iE 'out of memory|oom-kill|unable to allocate memory' | tail -n 3 | sed 's/^/oom /'
timeout 3 journalctl -q --no-pager -u kubelet -n 200 2>/dev/null | sed 's/^/kubelet /'
exit 0
