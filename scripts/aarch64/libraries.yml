# The Arm libraries that conda-forge has, in the versions of environment.yml. debian.sh builds the rest.
name: hearth-aarch64
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The oldest glibc on which the package runs. Raspberry Pi OS bookworm has 2.36.
  - sysroot_linux-aarch64 2.34
  - libgcc-devel_linux-aarch64 >=16,<17
  - libstdcxx-devel_linux-aarch64 >=16,<17
  - libstdcxx >=16,<17
  - libjpeg-turbo >=3,<4
  - libpng >=1.6.31,<2
  - libwebp-base >=1.3,<2
  - libcurl >=8,<9
  - openssl >=3,<4
  - yaml-cpp >=0.8,<1
  - icu >=75
  - pcre2 >=10.42,<11
  - libutf8proc >=2.9,<3
  - zlib >=1.3,<2
