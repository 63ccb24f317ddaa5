# The references that Hearth is tested against, and the Python linters. ./check installs it on first use.
name: hearth-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.12,<3.14
  - pytorch-cpu >=2.6,<3
  - transformers >=5,<6
  - openai-whisper >=20250625,<20270101
  - pytest >=8,<10
  - ruff >=0.12,<1
  - mypy >=1.15,<3
  - jiwer >=3,<5
