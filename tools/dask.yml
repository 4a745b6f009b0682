# What only `./lab grade --scheduler` and `./lab dask` need. Python is that of ../environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - distributed=2026.8
  - python=3.12
