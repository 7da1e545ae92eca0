#!/bin/sh
ss -lntup || exit
echo '@@ pods'
grep -ls kubepods /proc/[0-9]*/cgroup
exit 0
