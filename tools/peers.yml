# What `./lab bench peers` measures the loop beside; and the Node for the *.npm lists.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libevent=2.1
  - libuv=1.52
  - nodejs=24
