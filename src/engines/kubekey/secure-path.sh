#!/bin/sh
# kk 4 rewrites a sudoers file whose secure_path lacks /usr/local/bin, on the hosts and on the bastion alike.
grep -sq '^Defaults.*secure_path.*/usr/local/bin' /etc/sudoers || echo securePath=lacking
