#!/bin/sh
# Usage: DEVICES, in NetworkManager's notation. The last file to set the key wins, so this one repeats the others'.
# managers.sh passes the file over until NetworkManager has read it, which a reboot also brings about.
: >/run/nodejoin-networkmanager-pending
write_file /etc/NetworkManager/conf.d/zz-nodejoin.conf "[keyfile]
unmanaged-devices=$1"
systemctl reload NetworkManager
rm /run/nodejoin-networkmanager-pending
