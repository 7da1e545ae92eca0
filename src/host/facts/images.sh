#!/bin/sh
# Follows processes.sh.
# $NODEJOIN_IMAGES has a line for each image: as the cluster names it, its registry, its full name, Docker's name.
[ -n "$NODEJOIN_IMAGES" ] || exit 0
held=
if [ "$NODEJOIN_RUNTIME" = docker ]; then
  if docker_runs; then
    held=$(docker -H unix:///var/run/docker.sock images --digests \
      --format '{{.Repository}}:{{.Tag}}\n{{.Repository}}@{{.Digest}}') || exit
  fi
elif [ -S /run/containerd/containerd.sock ] && containerd_runs; then
  held=$(ctr -n k8s.io images ls -q) || exit
fi

patience=${NODEJOIN_PATIENCE:-1}
answer_of() {
  command -v curl >/dev/null || { echo untested; return; }
  curl -qs -o /dev/null --noproxy '*' --connect-timeout $((2 * patience)) --max-time $((4 * patience)) "https://$1/v2/"
  case $? in
    0) echo ok ;;
    # A certificate that the host does not trust, or a registry that speaks plain HTTP.
    35 | 51 | 60) echo untrusted ;;
    6) echo unreachable ;;
    7 | 28)
      # Only a registry sends this header; any other web server on port 80 does not count.
      if curl -qsi --noproxy '*' --max-time "$patience" "http://$1/v2/" | grep -qi '^docker-distribution-api-version'; then
        echo untrusted
      else
        echo unreachable
      fi
      ;;
    *) echo untested ;;
  esac
}

newline='
'
asked=
while read -r image registry full short; do
  case $newline$held$newline in
    *"$newline$full$newline"* | *"$newline$short$newline"*) echo "present $image" && continue ;;
  esac
  case "$asked " in *" $registry "*) continue ;; esac
  asked="$asked $registry"
  [ "$registry" = docker.io ] && server='registry-1.docker.io' || server=$registry
  echo "registry $registry $(answer_of "$server")" &
done <<END
$NODEJOIN_IMAGES
END
wait
