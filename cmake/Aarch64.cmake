# A toolchain file: Clang compiles for any 64-bit Arm processor, against what scripts/aarch64/build.sh installs.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

get_filename_component(environments ${CMAKE_CURRENT_LIST_DIR}/../.env REALPATH)
set(CMAKE_C_COMPILER ${environments}/build/bin/clang)
set(CMAKE_CXX_COMPILER ${environments}/build/bin/clang++)
set(CMAKE_SYSROOT ${environments}/aarch64/aarch64-conda-linux-gnu/sysroot)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET aarch64-conda-linux-gnu)
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN ${environments}/aarch64)
  set(CMAKE_${language}_FLAGS_INIT -march=armv8-a)
endforeach()
set(CMAKE_AR ${environments}/package-tools/bin/llvm-ar)
set(CMAKE_RANLIB ${environments}/package-tools/bin/llvm-ranlib)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -L${environments}/aarch64/lib -Wl,-rpath,${environments}/aarch64/lib")
endforeach()

# Only programs may come from this machine.
set(CMAKE_FIND_ROOT_PATH ${environments}/aarch64)
set(CMAKE_PREFIX_PATH ${environments}/aarch64)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
# conda-forge's `pkg-config` is a script that adds this machine's folders to the search.
set(PKG_CONFIG_EXECUTABLE ${environments}/build/bin/pkg-config.bin CACHE FILEPATH "")
# Debian's xxhash says that it lies in /usr, wherever it is installed.
set(PKG_CONFIG_ARGN --define-prefix CACHE STRING "")
set(ENV{PKG_CONFIG_LIBDIR} ${environments}/aarch64/lib/pkgconfig)
unset(ENV{PKG_CONFIG_PATH})
