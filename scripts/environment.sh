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

install_environment() {
  # Another run may have done it while this one waited for the lock.
  if is_current "$1" "$2"; then return; fi
  local prefix installer
  prefix=$(realpath "$environments")/$1
  if [[ -L $environments && -e $prefix ]]; then
    die "$prefix does not match $2, but .env is a link, so other checkouts may use it; delete it to have it redone"
  fi

  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$environments/micromamba-$micromamba_version
    [[ -x $installer ]] || fetch_micromamba "$installer"
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$environments/packages}
  fi
  echo "Installing $2 into $prefix"
  rm -f "$prefix/.stamp"
  rm -rf "$prefix"
  # Variables, because older releases of `env create` have no --yes.
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$installer" env create --prefix "$prefix" --file "$2" ||
    die "$installer could not install $2"
  stamp_text "$1" "$2" >"$prefix/.stamp"
}

# ensure_environment NAME FILE: makes .env/NAME hold what the file lists.
ensure_environment() {
  is_current "$1" "$2" || with_lock "$environments/.lock" install_environment "$1" "$2"
}
