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
  local input lean=ON
  if has_extra devices; then lean=OFF; fi
  for input in "$root/CMakePresets.json" "$environments"/build/.extra-*; do
    if [[ $input -nt $build_folder/build.ninja ]]; then cmake -S "$root" --preset default "-DHEARTH_LEAN=$lean"; fi
  done
  touch "$build_folder/.building"
  # Without these lines, a build with nothing to do is silent.
  ninja -C "$build_folder" -j "$jobs" "$1" |
    sed -u -e '/Re-checking globbed directories/d' -e '/^ninja: Entering directory/d' -e '/^ninja: no work to do/d'
  mv "$build_folder/.building" "$build_folder/.built"
}

# Whether nothing that goes into the program has changed since the last good build began. Ninja would take several
# times as long to say so, because it also looks at every system header.
program_is_current() {
  local inputs=("$root"/{CMakeLists.txt,CMakePresets.json,cmake,include,src,web} "$environments/build/.stamp")
  if has_extra devices; then inputs+=("$environments/build/.extra-devices"); fi
  [[ -x $build_folder/bin/hearth && -f $build_folder/.built ]] && is_current build "$root/environment.yml" &&
    [[ -z $(find "${inputs[@]}" -newer "$build_folder/.built" -print -quit) ]]
}

# build TARGET EXTRA...
build() {
  ensure_build_environment "${@:2}"
  with_lock "$root/build/.lock" configure_and_compile "$1"
}
