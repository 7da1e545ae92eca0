#!/bin/sh
# Prints how many TCP resets this host has sent.
awk '$1 == "Tcp:" { if (column) print $column; for (i = 2; i <= NF; i++) if ($i == "OutRsts") column = i }' /proc/net/snmp
