# What the C++ tests and linters add to environment.yml.
name: hearth
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools >=22,<23
  - gtest >=1.15,<2
  - rapidcheck
