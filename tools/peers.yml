# What `./lab bench peers` measures the loop beside.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libevent=2.1
  - libuv=1.52
  - nodejs=24
