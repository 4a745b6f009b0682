# The cross compiler for `./lab release` and `./lab emulate arm64`, on x86-64.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=14
  - sysroot_linux-aarch64=2.34
