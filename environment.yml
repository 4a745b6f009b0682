# What students and graders need. `./lab` installs it on first use, and again when it changes.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - babel=2.18
  - bazel=7.7.1
  - beautifulsoup4=4.15
  - binutils=2.46
  - bubblewrap=0.11
  - defusedxml=0.7  # openpyxl uses it, if it is there
  - doctest=2.5
  - gdb=17.1
  - gxx=14.4
  - jinja2=3.1
  - libboost-headers=1.91
  - liburing=2.14
  - openpyxl=3.1
  - openssl=3.6
  - pydantic=2.14
  - pytest=9.1
  - pytest-xdist=3.8
  - python=3.12
  - pyyaml=6.0
  - rich=15.0
  - strace=7.2
  - sysroot_linux-64=2.34
  - watchfiles=1.1
  - websockets=17.2
