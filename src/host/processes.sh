#!/bin/sh
# Read-only functions that find a host's own processes.

# Spares a search for what does not run. run-sections.sh reads all names once; elsewhere anything may run.
may_run() {
  case ${process_names:-$1} in *"$1"*) ;; *) return 1 ;; esac
}

# Prints the ids of those with a matching name. A cluster inside containers (kind, k3d) has a network of its own.
host_processes() {
  # shellcheck disable=SC2013 # these paths have no spaces
  for comm in $(grep -lxE "$1" /proc/[0-9]*/comm 2>/dev/null); do
    process=${comm%/comm}
    # shellcheck disable=SC3013 # every sh has -ef
    if [ "$process/ns/net" -ef /proc/self/ns/net ]; then echo "${process#/proc/}"; fi
  done
}

# Scripts that run beside the caller start a stopped daemon's program too, for its version or its settings.
host_daemons() {
  for daemon in $(host_processes "$1"); do
    case $(tr '\0' ' ' 2>/dev/null <"/proc/$daemon/cmdline") in
      '' | *' --version ' | *' config dump ') ;;
      *) echo "$daemon" ;;
    esac
  done
}

# A stopped Docker must not be asked anything: its socket unit would start it.
docker_runs() {
  may_run dockerd && [ -n "$(host_daemons 'dockerd(-current)?')" ]
}

containerd_runs() {
  may_run containerd && [ -n "$(host_daemons containerd)" ]
}
