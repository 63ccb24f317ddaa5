# What the GPU and NPU back ends, and the rarer GGUF types, add to environment.yml.
name: hearth
channels:
  - conda-forge
  - nodefaults
dependencies:
  # For its ggml, which has a Vulkan back end.
  - llama.cpp >=9222,<10000 cpu*
  - pip >=24,<27
  - pip:
      # conda-forge's has no headers.
      - openvino>=2026.4,<2027
