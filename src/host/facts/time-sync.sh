#!/bin/sh
# The names of processes are cut at 15 characters.
daemons=$(grep -shxE 'chronyd|ntpd|systemd-timesyn' /proc/[0-9]*/comm)
case $daemons in
  *chronyd*) daemon=chrony ;;
  *ntpd*) daemon=ntpd ;;
  *timesyn*) daemon=timesyncd ;;
  *) daemon= ;;
esac
printf '@@ daemon\n%s\n' "$daemon"

echo '@@ status'
case $daemon in
  # A chronyd with its command channel off can only be judged by the kernel's flag.
  chrony) chronyc -n tracking || timedatectl status ;;
  ntpd) ntpq -n -c 'rv 0 leap' || timedatectl status ;;
  timesyncd) timedatectl status ;;
esac || exit

echo '@@ sources'
case $daemon in
  ntpd) grep -shE '^[[:space:]]*(server|pool)[[:space:]]' /etc/ntp.conf /etc/ntpsec/ntp.conf ;;
  timesyncd) grep -sh '^NTP=' /etc/systemd/timesyncd.conf /etc/systemd/timesyncd.conf.d/*.conf ;;
  *)
    grep -shE '^[[:space:]]*(server|pool)[[:space:]]' /etc/chrony.conf /etc/chrony/chrony.conf /etc/chrony.d/*.conf \
      /etc/chrony/conf.d/*.conf /etc/chrony/sources.d/*.sources /run/chrony-dhcp/*.sources
    ;;
esac
echo '@@ serves'
[ "$daemon" != chrony ] || grep -shE '^[[:space:]]*allow' /etc/chrony.conf /etc/chrony/chrony.conf /etc/chrony/conf.d/*.conf
exit 0
