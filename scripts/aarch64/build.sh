# shellcheck shell=bash
# Builds for 64-bit Arm on an x86-64 machine. Sourced after scripts/build.sh.

# shellcheck source=scripts/aarch64/debian.sh
source "${root:?}/scripts/aarch64/debian.sh"

arm_build_folder=$root/build/aarch64

# need_debian_package NAME FILE: the file shows that the package is installed.
need_debian_package() {
  [[ -e $2 ]] || die "building for Arm needs Debian's $1: apt-get install $1"
}

# These libraries are only headers, so the ones in .env/build serve every processor.
link_headers() {
  local path
  mkdir -p "$arm_prefix"/{lib,share}/cmake
  for path in include/{boost,CLI,hwy,nlohmann,toml++} share/cmake/{CLI11,nlohmann_json} lib/cmake/tomlplusplus; do
    ln -sfnr "${environments:?}/build/$path" "$arm_prefix/$path"
  done
}

install_arm_libraries() {
  ensure_build_environment
  ensure_environment package-tools "$root/scripts/package-tools.yml"
  # The installer would otherwise choose packages for this machine's processor and glibc.
  CONDA_SUBDIR=linux-aarch64 CONDA_OVERRIDE_GLIBC=2.34 ensure_environment aarch64 "$root/scripts/aarch64/libraries.yml"
  arm_prefix=$(realpath "$environments/aarch64")
  export PATH=$environments/build/bin:$environments/package-tools/bin:$PATH
  link_headers
  local name
  for name in ffmpeg libarchive xxhash googletest rapidcheck; do
    with_lock "$arm_prefix/debian/.lock" install_debian_source "$name"
  done
}

compile_for_arm() {
  # Packages keep their own file times, so Ninja would not notice a new toolchain.
  local input
  for input in "$environments"/{build,aarch64}/.stamp "$root"/{CMakePresets.json,cmake/Aarch64.cmake}; do
    if [[ $input -nt $arm_build_folder/build.ninja ]]; then rm -rf "$arm_build_folder"; fi
  done
  [[ -f $arm_build_folder/build.ninja ]] || cmake -S "$root" --preset aarch64
  ninja -C "$arm_build_folder" -j "${jobs:?}" "$@"
}

# build_for_arm TARGET...
build_for_arm() {
  install_arm_libraries
  with_lock "$root/build/.aarch64.lock" compile_for_arm "$@"
}
