# What instructors and maintainers need besides ../environment.yml. `./lab` adds these to that
# environment. The student edition leaves this list out.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - babel=2.18
  - beautifulsoup4=4.15
  - bubblewrap=0.11
  - defusedxml=0.7  # openpyxl uses it, if it is there
  - markdown-it-py=4.2
  - numpy=2.5
  - openpyxl=3.1
  - pygments=2.21
  - pytest-xdist=3.8
  - pyyaml=6.0
  - scikit-learn=1.9
  - scipy=1.18
