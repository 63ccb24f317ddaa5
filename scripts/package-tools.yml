# What ./package needs besides environment.yml.
name: hearth-package-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Unlike binutils, these know every processor, and can strip a library that patchelf has rewritten.
  - llvm-tools >=22,<23
  - patchelf >=0.17,<1
  # For FFmpeg, in a build for Arm.
  - make >=4.3,<5
