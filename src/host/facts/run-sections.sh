#!/bin/sh
# Runs the scripts in $NODEJOIN_SECTION_<name> side by side, each under its own time limit, and prints what they said.
# Usage: MARK "SECONDS NAME..."...   with the sections that share a limit in one argument
# A section multiplies any limit of its own by $NODEJOIN_PATIENCE.
mark=$1
shift
echo "$mark started $(date +%s.%N)"

# A change that an earlier run began goes on without it (whole-change.sh). What it leaves is what counts.
if [ -r /run/nodejoin.lock ]; then flock -s -w 30 /run/nodejoin.lock true 2>/dev/null; fi

# Memory first: a host whose disk is full must still be able to say so.
work=
for parent in /dev/shm /run "${TMPDIR:-/tmp}"; do
  work=$(mktemp -d "$parent/nodejoin.XXXXXX" 2>/dev/null) && break
done
[ -n "$work" ] || { echo 'no folder in /dev/shm, /run or /tmp can be written' >&2; exit 1; }
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM

# Output goes to files, so that a process stuck on a dead mount cannot keep the connection open.
for group; do
  for name in ${group#* }; do
    eval "printf '%s\n' \"\$NODEJOIN_SECTION_$name\"" >"$work/$name.sh" || exit 1
    unset "NODEJOIN_SECTION_$name"
    printf '\n%s out %s\n' "$mark" "$name" >"$work/$name.out"
    printf '\n%s err %s\n' "$mark" "$name" >"$work/$name.err"
  done
done

# Subshells under one `timeout`, since starting two programs for each section costs more than most sections do.
# A section that is cut off leaves no exit line. The time is up at a signal that only this shell heeds, so that it can
# first note the program that each one waits for.
# shellcheck disable=SC2016 # for the inner shell to expand
side_by_side='time_is_up() {
  parents=$(grep -s ^PPid /proc/[0-9]*/status)
  for job in $jobs; do
    pid=${job#*=}
    while child=$(echo "$parents" | sed -n "s|^/proc/\([0-9]*\)/.*[[:space:]]$pid\$|\1|p" | sort -n | head -n 1) &&
      [ -n "$child" ]; do pid=$child; done
    [ "$pid" = "${job#*=}" ] || echo "$0 hung ${job%=*} $(tr "\0\n" "  " <"/proc/$pid/cmdline" | cut -c -100)" >>exits
  done
  kill -TERM 0
}
process_names=$(cat /proc/[0-9]*/comm)
jobs=
trap time_is_up URG
for section_name; do
  {
    (set --; . "./$section_name.sh") >>"$section_name.out" 2>>"$section_name.err"
    echo "$0 exit $section_name $?" >>exits
  } &
  jobs="$jobs $section_name=$!"
done
wait'
: >"$work/exits"
read -r before </proc/uptime
for group; do
  # shellcheck disable=SC2086 # a list of names
  (cd "$work" && exec timeout -s URG -k 2 "${group%% *}" sh -c "$side_by_side" "$mark" ${group#* }) </dev/null >/dev/null 2>&1 &
done
wait
read -r after </proc/uptime
echo "$mark uptimes $before $after"
cat "$work/exits" "$work"/*.out "$work"/*.err
printf '\n%s ended %s\n' "$mark" "$(date +%s.%N)"
