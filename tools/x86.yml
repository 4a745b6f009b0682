# The cross compiler for `./lab release`, on Arm.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-64=14
  - sysroot_linux-64=2.34
