# The compiler for Windows programs. It is installed when lab 16 is first built.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_win-64=14.3
