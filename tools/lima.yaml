# A Linux VM for the course, on a Mac. docs/machines.md has the three commands.
minimumLimaVersion: 2.0.0
base: template:_images/debian-13
cpus: 4
memory: 6GiB
disk: 30GiB
mounts:
  - location: ~/event-loop-labs
    writable: true
mountInotify: true # So that `./lab watch` hears of a file that is saved on the Mac.
containerd:
  system: false
  user: false
provision:
  - mode: system
    script: |
      #!/bin/bash
      set -euo pipefail
      echo "* hard nofile 65536" >/etc/security/limits.d/event-loop-labs.conf
      command -v micromamba && exit
      apt-get update && apt-get install --yes bzip2 curl git strace
      [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64 || platform=linux-64
      curl -fsSL "https://micro.mamba.pm/api/micromamba/$platform/latest" |
        tar -xj -C /usr/local bin/micromamba
