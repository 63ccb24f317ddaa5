# The references and clients that Hearth is tested against, and the Python linters. ./check installs it on first use.
name: hearth-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.12,<3.14
  - pytorch-cpu >=2.6,<3
  - torchvision >=0.21,<1 cpu*
  - transformers >=5,<6
  - openai-whisper >=20250625,<20270101
  - pytest >=8,<10
  - ruff >=0.12,<1
  - mypy >=1.15,<3
  - types-pyyaml
  # What the Python package needs, and its example.
  - cffi >=1.16
  - types-cffi
  - jiwer >=3,<5
  - jsonschema >=4.20,<5
  - pillow >=11,<13
  # For its photographs.
  - scikit-image >=0.25,<0.27
  # The server's clients.
  - curl >=8,<9
  - websockets >=15,<18
  - zeroconf >=0.140,<1
  - prometheus_client >=0.20,<1
  - selenium >=4.30,<5
  - firefox >=140
  - geckodriver >=0.36,<1
  # Firefox's package does not bring these.
  - gtk3 >=3.24,<4
  - alsa-lib >=1.2,<2
  - dbus >=1.13,<2
  # What the guides put before Hearth, or around it.
  - nginx >=1.24,<2
  - parallel
  - jq >=1.7,<2
  # To put commands into an echoing room.
  - sox >=14,<15
  # A Vulkan device in software, and a real whisper-server for Hearth to manage.
  - mesa-lavapipe >=26,<27
  - whisper.cpp >=1.8,<2
  # Ollama's own program, as a client.
  - ollama >=0.20,<1 cpu*
  - pip >=24,<27
  - pip:
      - openai>=3.3,<4
      - ollama>=0.6,<1
      - gguf>=0.17,<1
      - wyoming>=1.9,<2
      # Home Assistant's matcher, and the sentences that cmake/PackagedData.cmake builds in.
      - hassil>=3.13,<4
      - home-assistant-intents==2026.12.1
