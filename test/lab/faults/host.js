// Faults of a host's login and system. lib/faults.js explains the fields.

const stopSsh = `undo 'systemctl start ssh'; systemctl stop ssh`;
// Not ld.so.preload: sshd itself does not survive faketime.
const fastClock = `
  preload=LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketime.so.1)
  put /etc/faketimerc +600
  put /etc/faketime.env $preload
  put /etc/sudoers.d/faketime 'Defaults env_file=/etc/faketime.env'
  restarting ssh put /etc/ssh/sshd_config.d/faketime.conf "SetEnv $preload"`;

export const HOST_FAULTS = {
  'ssh-auth': {
    about: "The bastion's key is not authorised",
    host: `put /root/.ssh/authorized_keys ''`,
  },
  'sha1-refused': {
    about: "sshd refuses RSA signatures by SHA-1, as is OpenSSH's default",
    host: `restarting ssh edit /etc/ssh/sshd_config.d/lab.conf /ssh-rsa/d`,
  },
  'ssh-unreachable': { about: 'sshd is stopped', host: stopSsh },
  'ssh-timeout': { about: 'The switch drops SSH', fabric: 'drop "ip daddr $IP tcp dport 22"' },
  'existing-node-unreachable': { about: 'sshd is stopped; plant it on a node', host: stopSsh },
  'host-key-changed': {
    about: 'sshd has a new host key',
    host: `
      key=/etc/ssh/ssh_host_ed25519_key
      renew() { keep $key $key.pub; rm $key; ssh-keygen -q -t ed25519 -N '' -f $key; }
      restarting ssh renew`,
  },
  'sudo-unusable': { about: 'sudoers grants nothing, to root either', host: `put /etc/sudoers 'Defaults env_reset'` },
  'missing-packages': {
    about: 'socat and conntrack are not installed, as on a fresh spare',
    host: `
      if command -v socat; then undo 'apt-get update && apt-get --yes install socat conntrack'; fi
      dpkg --purge socat conntrack`,
  },
  'package-lock': {
    about: "Another program holds dpkg's lock for 15 seconds",
    host: `
      put /opt/lab/lock.py 'import fcntl, time\\nf = open("/var/lib/dpkg/lock-frontend", "w")\\nfcntl.lockf(f, fcntl.LOCK_EX)\\ntime.sleep(15)'
      service package-lock '/usr/bin/python3 /opt/lab/lock.py'`,
  },
  'repository-dead': {
    about: 'The package repository has no such name',
    host: `edit /etc/apt/sources.list 's/apt.lab.test/gone.lab.test/'`,
  },
  'time-sync-off': {
    about: 'chrony is installed, but stopped and disabled',
    host: `
      command -v chronyd || { apt-get update; apt-get --yes install chrony; }
      undo 'systemctl enable --now chrony'
      systemctl disable --now chrony`,
  },
  'clock-skew': { about: 'SSH sessions see a clock ten minutes fast, through faketime', host: fastClock },
  'clock-skew-until-sync': {
    about: 'The same, until chrony is next started',
    host: `${fastClock}
      put /etc/systemd/system/chrony.service.d/step.conf '[Service]\\nExecStartPost=+/bin/sh -c "echo +0 >/etc/faketimerc"'
      systemctl daemon-reload`,
  },
  'swap-on': {
    about: 'A swap file is in fstab and in a faked /proc/swaps',
    host: `keep /etc/fstab; echo '/swapfile none swap sw 0 0' >>/etc/fstab; undo 'swapoff -a'; swapon -a`,
  },
  'cgroup-driver-mismatch': {
    about: 'The runtime uses the systemd driver, and the kubelet cgroupfs',
    host: `
      if [[ $RUNTIME == docker ]]; then restarting docker edit /etc/docker/daemon.json 's/=cgroupfs/=systemd/'
      else restarting containerd edit /etc/containerd/config.toml 's/(SystemdCgroup =) false/\\1 true/'; fi`,
  },
  'runtime-preinstalled': {
    about: 'containerd has CRI turned off; on legacy, Docker is installed but stopped',
    host: `
      if [[ $RUNTIME == docker ]]; then undo 'systemctl start docker'; systemctl stop docker.socket docker
      else restarting containerd put /etc/containerd/config.toml 'disabled_plugins = ["cri"]'; fi`,
  },
  'runtime-version-mismatch': {
    about: "Debian's runtime, repackaged to report Docker 19.03.15 or containerd 1.5.13",
    host: `
      package=\${RUNTIME/docker/docker.io}
      undo "apt-get update && apt-get --yes -o Dpkg::Options::=--force-confold install $package; systemctl restart $RUNTIME"
      dpkg --force-confold --install /opt/lab/kit/older/$package.deb
      systemctl restart $RUNTIME`,
  },
  'runtime-unpackaged': {
    about: "No package owns the runtime's files, as when kk installed them",
    host: `
      for list in /var/lib/dpkg/info/{docker.io,containerd,runc}.list; do keep $list; rm -f $list; done
      edit /var/lib/dpkg/status '/^Package: (docker.io|containerd|runc)$/,/^$/d'`,
  },
  'proxy-env': {
    about: 'The host and its runtime use a proxy, with no exclusion for the cluster',
    host: `
      proxy='HTTP_PROXY=http://192.0.2.1:3128 HTTPS_PROXY=http://192.0.2.1:3128 NO_PROXY=localhost,127.0.0.1'
      put /etc/environment "\${proxy// /\\\\n}"
      restarting $RUNTIME put /etc/systemd/system/$RUNTIME.service.d/proxy.conf "[Service]\\nEnvironment=$proxy"`,
  },
  'registry-untrusted': {
    about: "The runtime lacks the registry's CA",
    host: 'keep /etc/$RUNTIME/certs.d; rm -r /etc/$RUNTIME/certs.d',
  },
  'cloned-identity': { about: "The machine id is host-b's", host: 'put /etc/machine-id $PEER_MACHINE_ID' },
  'kernel-kmem-leak': {
    about: "uname and /proc report CentOS 7's 3.10 kernel",
    host: `
      old=3.10.0-957.el7.x86_64
      disguise "s/$(uname -r)/$old/"
      put /run/osrelease $old
      undo 'umount /proc/sys/kernel/osrelease'
      mount --bind /run/osrelease /proc/sys/kernel/osrelease`,
  },
  'arch-mismatch': {
    about: 'uname reports the other architecture',
    host: `disguise 's/x86_64/aarch64/g; t; s/aarch64/x86_64/g'`,
  },
  'hostname-invalid': {
    about: 'The host name has capitals and an underscore',
    host: `undo "hostname $HOST"; put /etc/hostname VM_0_14; python3 -c 'import socket; socket.sethostname("VM_0_14")'`,
  },
  'kk-rewrites-existing': {
    about: "A node's host name is not the one that kk will set",
    host: 'undo "hostname $HOST"; put /etc/hostname $HOST-renamed; hostname $HOST-renamed',
  },
  'network-manager': {
    about: 'An idle unit named NetworkManager is active, with no exclusion for CNI links',
    host: `put /etc/NetworkManager/NetworkManager.conf '[main]'; service NetworkManager '/bin/sleep infinity'`,
  },
  'hosts-file-reset': {
    about: "cloud-init's settings say that it manages /etc/hosts",
    host: `put /etc/cloud/cloud.cfg 'manage_etc_hosts: true'`,
  },
  'disk-low': {
    about: "The kubelet's folder is a small, nearly full file system",
    host: `
      only_before_join
      undo 'umount --lazy /var/lib/kubelet'
      mount -t tmpfs -o size=32M tmpfs /var/lib/kubelet
      fallocate -l 31M /var/lib/kubelet/.filler`,
  },
  'port-in-use': {
    about: "A web server has the kubelet's port",
    host: `
      only_before_join
      service squatter '/usr/bin/python3 -m http.server --directory /mnt 10250'
      timeout 30 sh -c 'until ss -Hltn sport = 10250 | grep -q .; do sleep 0.1; done'`,
  },
  'join-fails': { about: "The stand-in kk's kubeadm join fails on this host", host: `put /opt/lab/join-fails ''` },
};
