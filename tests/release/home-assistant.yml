# A real Home Assistant, which needs a newer Python than the other tests. test_home_assistant.py installs it on first use.
name: hearth-home-assistant
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.14.2,<3.15
  - pip >=24,<27
  - pip:
      - homeassistant>=2026.12,<2027
