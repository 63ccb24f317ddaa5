# shellcheck shell=bash
# Builds with the toolchain in $root/.env. Sourced with `set -euo pipefail` in force.

# shellcheck source=scripts/environment.sh
source "${root:?}/scripts/environment.sh"

build_folder=$root/build/default
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

configure_and_compile() {
  export PATH=$environments/build/bin:$PATH
  # Packages keep their own file times, so Ninja would not notice a new toolchain.
  if [[ $environments/build/.stamp -nt $build_folder/build.ninja ]]; then rm -rf "$build_folder"; fi
  if [[ $root/CMakePresets.json -nt $build_folder/build.ninja ]]; then cmake -S "$root" --preset default; fi
  # Without these lines, a build with nothing to do is silent.
  ninja -C "$build_folder" -j "$jobs" "$1" |
    sed -u -e '/Re-checking globbed directories/d' -e '/^ninja: Entering directory/d' -e '/^ninja: no work to do/d'
}

# build TARGET
build() {
  ensure_environment build "$root/environment.yml"
  with_lock "$root/build/.lock" configure_and_compile "$1"
}
