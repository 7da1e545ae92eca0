#!/bin/bash
# Takes containerd's programs from another Debian suite, as a disk layer.  Usage: containerd.sh OUT SUITE
set -euo pipefail
out=$1 suite=$2
# This suite's index expires within days, which a mirror's snapshot outlasts. Its signature is still checked.
mmdebstrap --quiet --variant=extract --include=containerd --aptopt='Acquire::Check-Valid-Until "false"' "$suite" "$out/tmp"
install -D -t "$out/usr/bin" "$out"/tmp/usr/bin/{containerd,containerd-shim-runc-v2,ctr}
rm -rf --one-file-system "$out/tmp"
