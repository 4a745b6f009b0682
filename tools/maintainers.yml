# What only maintainers need: the linters, and Node for the deep self-test.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - buildifier=8.5
  - clang=22.1  # for its built-in headers, which clang-tidy needs
  - clang-tools=22.1
  - libevent=2.1  # clang-tidy needs the headers of what peers.yml has
  - libuv=1.52
  - mypy=1.20
  - nodejs=24
  - python=3.12
  - ruff=0.16
  - shellcheck=0.11
  # For mypy; keep these in step with ../environment.yml and plots.yml.
  - babel=2.18
  - jinja2=3.1
  - matplotlib-base=3.11
  - pydantic=2.14
  - pytest=9.1
  - rich=15.0
  - types-openpyxl=3.1
  - types-pygments=2.19
  - types-pyyaml=6.0
  - watchfiles=1.1
  - websockets=17.2
