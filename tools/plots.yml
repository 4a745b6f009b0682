# What `./lab bench` draws with. Python is that of ../environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - matplotlib-base=3.11
  - python=3.12
