# What only `./lab grade --scheduler` and `./lab dask` need. Python is that of ../environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - distributed=2026.8
  - numpy=2.5  # as in staff.yml: Dask warns if the client has a NumPy that the workers lack
  - python=3.12
