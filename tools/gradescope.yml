# What `./lab gradescope` puts in a bundle, to install ../environment.yml there.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - micromamba=2.9
