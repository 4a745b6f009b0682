# What students need. `./lab` installs it on first use, and again when it changes.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - binutils=2.46
  - doctest=2.5
  - gdb=17.1
  - gxx=14.4
  - jinja2=3.1
  - libboost-headers=1.91
  - liburing=2.14
  - openssl=3.6
  - pydantic=2.14
  - pytest=9.1
  - python=3.12
  - rich=15.0
  - strace=7.2
  - sysroot_linux-64=2.34
  - watchfiles=1.1
  - websockets=17.2
