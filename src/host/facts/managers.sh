#!/bin/sh
if [ -e /etc/cloud/cloud.cfg ] && [ ! -e /etc/cloud/cloud-init.disabled ]; then
  echo '@@ cloud-init'
  # In rising order of precedence.
  grep -sH '^manage_etc_hosts *:' /etc/cloud/cloud.cfg /etc/cloud/cloud.cfg.d/*.cfg \
    /var/lib/cloud/instance/vendor-cloud-config.txt /var/lib/cloud/instance/cloud-config.txt
  echo '@@ modules'
  grep -shE '^cloud_init_modules|^ *- *\[? *update[_-]etc[_-]hosts' /etc/cloud/cloud.cfg /etc/cloud/cloud.cfg.d/*.cfg
fi
echo '@@ unmanaged'
# A fix that was cut off wrote its file, and NetworkManager has yet to read it.
set --
if [ -e /run/nodejoin-networkmanager-pending ]; then set -- --exclude='*zz-nodejoin.conf'; fi
grep -sh "$@" '^unmanaged-devices' /usr/lib/NetworkManager/conf.d/*.conf /etc/NetworkManager/NetworkManager.conf \
  /etc/NetworkManager/conf.d/*.conf
exit 0
