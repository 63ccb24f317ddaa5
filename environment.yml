# What it takes to build Hearth for the CPU. ./run installs it on first use, and scripts/extras/ when they are wanted.
name: hearth
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx >=22,<23
  - lld >=22,<23
  - cmake >=3.29,<5
  - ninja >=1.11,<2
  - pkg-config >=0.29,<1
  # Only to fetch the voice activity model and Home Assistant's sentences, which are Python packages.
  - pip >=24,<27
  - libhwy >=1.4,<2
  - ffmpeg >=9,<10 lgpl*
  - libjpeg-turbo >=3,<4
  - libpng >=1.6.31,<2
  - libwebp-base >=1.3,<2
  - libcurl >=8,<9
  - openssl >=3,<4
  - libboost-headers >=1.86,<2
  - nlohmann_json >=3.11,<4
  - cli11 >=2.4,<3
  - tomlplusplus >=3.3,<4
  - yaml-cpp >=0.8,<1
  # To spell numbers out.
  - icu >=75
  - pcre2 >=10.42,<11
  - libutf8proc >=2.9,<3
  - xxhash >=0.8,<0.9
  - zlib >=1.3,<2
  - libarchive >=3.7,<4 lgpl*
