# shellcheck shell=bash
# Builds into $arm_prefix, from Debian's sources, the libraries of which conda-forge has no Arm build that will do.
# Debian's own builds will not do either: they need a newer glibc, or bring GPL code and a hundred more libraries.

debian_release=trixie
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# Each build_NAME runs in the unpacked source package of that name.

# Without --enable-gpl it is under the LGPL. Hearth needs every container, but only the decoders of audio.
build_ffmpeg() {
  local decoders target="--target=aarch64-conda-linux-gnu --gcc-toolchain=${arm_prefix:?}"
  decoders=$(sed -n '/audio codecs/,/subtitles/s/.* ff_\(.*\)_decoder;/\1/p' libavcodec/allcodecs.c | paste -sd,)
  ./configure --prefix="$arm_prefix" --enable-cross-compile --target-os=linux --arch=aarch64 --cpu=armv8-a \
    --cc=clang --host-cc=clang --ar=llvm-ar --nm=llvm-nm --ranlib=llvm-ranlib --strip=llvm-strip \
    --sysroot="$arm_prefix/aarch64-conda-linux-gnu/sysroot" --extra-cflags="$target -I$arm_prefix/include" \
    --extra-ldflags="$target -fuse-ld=lld -L$arm_prefix/lib" --enable-shared --disable-static --disable-debug \
    --disable-autodetect --disable-network --disable-programs --disable-doc --disable-avdevice --disable-avfilter \
    --disable-swscale --disable-everything --enable-zlib --enable-demuxers --enable-parsers --enable-decoder="$decoders"
  make -j "${jobs:?}" install-libs install-headers
}

# conda-forge's has LZO, which is under the GPL. Hearth reads only zip and tar.gz.
build_libarchive() {
  install_with_cmake . -DENABLE_{OPENSSL,LIBB2,LZ4,LZMA,ZSTD,BZip2,LIBXML2,EXPAT,PCREPOSIX,PCRE2POSIX}=OFF \
    -DENABLE_{ACL,XATTR,TAR,CPIO,CAT,UNZIP,TEST}=OFF
}

build_xxhash() { install_with_cmake cmake_unofficial -DXXHASH_BUILD_XXHSUM=OFF; }
build_googletest() { install_with_cmake . -DCMAKE_CXX_STANDARD=20 -DCMAKE_CXX_FLAGS_RELEASE=-O1; }
build_rapidcheck() { install_with_cmake . -DRC_ENABLE_GTEST=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_CXX_FLAGS_RELEASE=-O1; }

# install_with_cmake FOLDER OPTION...
install_with_cmake() {
  cmake -S "$1" -B for-arm -G Ninja --toolchain "${root:?}/cmake/Aarch64.cmake" -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_PREFIX="$arm_prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POLICY_VERSION_MINIMUM=3.10 "${@:2}"
  ninja -C for-arm -j "$jobs" install
}

debian_mirror() {
  if [[ -n ${DEBIAN_MIRROR:-} ]]; then
    echo "$DEBIAN_MIRROR"
    return
  fi
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | sed -n '\,/debian/$,{p;q}' | grep . ||
    die "apt's sources name no mirror of Debian: put the address of one in DEBIAN_MIRROR"
}

# Unpacks a source package into the current folder, with lists of its own so that it needs no root.
fetch_debian_source() {
  local mirror
  mirror=$(debian_mirror)
  mkdir -p "$arm_prefix"/debian/apt/partial
  echo "deb-src [signed-by=$debian_keyring] $mirror $debian_release main" >sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$arm_prefix/debian/apt" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  { "${apt[@]}" --error-on=any update && "${apt[@]}" --only-source source "$1" >/dev/null; } ||
    die "cannot fetch the source of $1 from Debian $debian_release at $mirror"
}

# Leaves the version, licences and recipe in $arm_prefix/debian/NAME, for the package. The recipe marks it as done.
install_debian_source() {
  local record=$arm_prefix/debian/$1
  if [[ -f $record/recipe && $(<"$record/recipe") == "$(declare -f "build_$1")" ]]; then return; fi
  need_debian_package apt "$(type -P apt-get)"
  need_debian_package dpkg-dev "$(type -P dpkg-source)"
  need_debian_package debian-archive-keyring "$debian_keyring"
  echo "Building $1 for Arm; its log is $record.log"
  rm -rf "$record" "$record.work"
  mkdir -p "$record" "$record.work"
  cd "$record.work" || exit
  fetch_debian_source "$1"
  cd "$1"-*/ || exit
  # A job, because `||` after a function would switch off `set -e` inside it.
  "build_$1" >"$record.log" 2>&1 &
  wait $! || die "$1 does not build for Arm: see $record.log"
  dpkg-parsechangelog --show-field Version >"$record/version"
  find . -maxdepth 1 \( -name 'LICENSE*' -o -name COPYING -o -name COPYING.LGPLv2.1 \) -exec cp {} "$record" \;
  cp debian/copyright "$record"
  declare -f "build_$1" >"$record/recipe"
  rm -rf "$record.work"
}
