# shellcheck shell=bash
# Installs conda environments under $root/.env. Sourced with `set -euo pipefail` in force.

environments=${root:?}/.env
micromamba_version=2.3.3-0
micromamba_releases=${HEARTH_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download}

die() {
  echo "hearth: $*" >&2
  exit 1
}

# with_lock FILE COMMAND...: runs the command in a subshell, so the lock ends with it.
with_lock() (
  mkdir -p "${1%/*}"
  exec 9>>"$1"
  flock 9
  "${@:2}"
)

# fetch_micromamba FILE: the file appears only once it has the digest that its release publishes.
fetch_micromamba() {
  local platform url expected actual
  platform=$(uname -sm)
  case $platform in
    "Linux x86_64") url=$micromamba_releases/$micromamba_version/micromamba-linux-64 ;;
    "Linux aarch64") url=$micromamba_releases/$micromamba_version/micromamba-linux-aarch64 ;;
    *) die "Hearth builds on Linux for x86-64 and aarch64, not on $platform" ;;
  esac
  local get=(curl --fail --silent --show-error --location --retry 3)
  local advice="put micromamba, mamba or conda on PATH instead"
  echo "Fetching $url"
  expected=$("${get[@]}" "$url.sha256") || die "cannot fetch $url.sha256; $advice"
  "${get[@]}" --output "$1.part" "$url" || die "cannot fetch $url; $advice"
  actual=$(sha256sum <"$1.part")
  if [[ ${actual:0:64} != "${expected:0:64}" ]]; then
    rm "$1.part"
    die "$url does not have the SHA-256 that its release publishes"
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

# An environment is current when its stamp holds this: it has its own path built in, so moving it breaks it too.
stamp_text() {
  realpath "$environments/$1"
  cat "$2"
}

is_current() {
  local stamp=$environments/$1/.stamp
  [[ -f $stamp && $(<"$stamp") == "$(stamp_text "$1" "$2")" ]]
}

# run_installer create|update PREFIX FILE
run_installer() {
  local installer
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$environments/micromamba-$micromamba_version
    [[ -x $installer ]] || fetch_micromamba "$installer"
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$environments/packages}
  fi
  echo "Installing $3 into $2"
  # Variables, because older releases of `env create` have no --yes.
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$installer" env "$1" --prefix "$2" --file "$3" ||
    die "$installer could not install $3"
}

# install_compactly PREFIX FILE: leaves no second copy of the packages in the installer's cache.
install_compactly() {
  local cache=$1-packages
  rm -rf "$cache"
  mkdir "$cache"
  CONDA_PKGS_DIRS=$cache run_installer create "$1" "$2"
  # ./package needs the licences.
  find "$cache" ! -type d ! -path '*/info/licenses/*' ! -path '*/info/index.json' -delete
  find "$cache" -mindepth 1 -type d -empty -delete
  # No build reads these 450 MB: glibc's locales, the drivers that FFmpeg's filters bring, and manuals.
  rm -rf "$1"/*-conda-linux-gnu/sysroot/usr/lib64/locale "$1"/lib/{openvino-*,dri} "$1"/share/{locale,gir-1.0,man} \
    "$1"/bin/ccmake
}

install_environment() {
  # Another run may have done it while this one waited for the lock.
  if is_current "$1" "$2"; then return; fi
  local prefix
  prefix=$(realpath "$environments")/$1
  if [[ -L $environments && -e $prefix ]]; then
    die "$prefix does not match $2, but .env is a link, so other checkouts may use it; delete it to have it redone"
  fi
  rm -f "$prefix/.stamp"
  rm -rf "$prefix"
  if [[ $1 == build ]]; then install_compactly "$prefix" "$2"; else run_installer create "$prefix" "$2"; fi
  stamp_text "$1" "$2" >"$prefix/.stamp"
}

# ensure_environment NAME FILE: makes .env/NAME hold what the file lists.
ensure_environment() {
  is_current "$1" "$2" || with_lock "$environments/.lock" install_environment "$1" "$2"
}

has_extra() {
  local stamp=$environments/build/.extra-$1
  [[ -f $stamp && $(<"$stamp") == "$(<"$root/scripts/extras/$1.yml")" ]]
}

install_extra() {
  if has_extra "$1"; then return; fi
  local prefix record
  prefix=$(realpath "$environments")/build
  local before=("$prefix"/conda-meta/*.json)
  run_installer update "$prefix" "$root/scripts/extras/$1.yml"
  # If the installer has replaced a package, all that was built with the old one must be built again.
  for record in "${before[@]}"; do [[ -e $record ]] || touch "$prefix/.stamp"; done
  cat "$root/scripts/extras/$1.yml" >"$prefix/.extra-$1"
}

# ensure_build_environment EXTRA...: makes .env/build hold environment.yml, and these files of scripts/extras/.
ensure_build_environment() {
  # The oldest glibc that the program will run on. The compiler's copy of it is also half the size of a newer one.
  local -x CONDA_OVERRIDE_GLIBC=2.28
  ensure_environment build "$root/environment.yml"
  local extra
  for extra; do has_extra "$extra" || with_lock "$environments/.lock" install_extra "$extra"; done
}
