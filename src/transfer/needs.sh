#!/bin/sh
# Prints what each of these programs needs of a host: "PATH library NAME" and "PATH glibc VERSION".
needs_of() {
  path=$1
  report=$(ldd -v "$path" 2>/dev/null) || return 0
  # ldd also lists the libraries of libraries, which differ between systems. A program names its own near its start.
  for library in $(printf '%s\n' "$report" | awk '$2 == "=>" { print $1 }'); do
    if head -c 2000000 "$path" | grep -qaF "$library"; then echo "$path library $library"; fi
  done
  printf '%s\n' "$report" | awk -v path="$path" '
    /:$/ { own = $1 == path ":" }
    own && $2 ~ /^\(GLIBC_[0-9]/ { gsub(/[^0-9.]/, "", $2); print path, "glibc", $2 }'
}

for path; do needs_of "$path" & done
wait
