cmake_minimum_required(VERSION 3.25)
file(STRINGS src/base/version.h version REGEX "kVersion")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(hearth VERSION ${version} LANGUAGES CXX)

option(HEARTH_BUILD_PROGRAM "Build the program, and not only the library" ${PROJECT_IS_TOP_LEVEL})
set(HEARTH_BUILD_TESTS OFF CACHE STRING "Build the unit tests and benchmarks: ON, OFF, or IF_FOUND for their libraries")
option(HEARTH_LEAN "Leave out the other devices' back ends, and the kernels that this processor has no use for" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Each layer is one translation unit. Most of a file's time goes on library templates, which it then shares.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each layer as a whole")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# Without this, a layer would not start to compile until those that it uses were done.
set(CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O3 -DNDEBUG)
endif()

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(WARNING "Build Hearth with Clang: GCC spills the kernels' accumulators and runs them several times slower.")
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/QuickCompile.cmake)

hearth_layer(base LINKS Threads::Threads PkgConfig::xxhash ${CMAKE_DL_LIBS})
hearth_layer(kernels USES base LINKS hwy::hwy)
# With the flags of a sanitizer's preset alone, kernels would be too slow for the server's tests.
target_compile_options(hearth_kernels PRIVATE ${HEARTH_KERNEL_OPTIONS})
hearth_layer(graph USES base)
hearth_layer(backends/cpu USES graph kernels)
# A loop in backends/cpu asks to be vectorised, and Clang warns when a sanitizer prevents that.
target_compile_options(hearth_backends_cpu PRIVATE -Wno-pass-failed)
hearth_layer(backends/feed USES graph)
hearth_layer(reference USES graph)
hearth_layer(formats USES base LINKS nlohmann_json::nlohmann_json PkgConfig::pcre2 PkgConfig::utf8proc)
hearth_layer(models USES graph formats)
hearth_layer(media USES base LINKS PkgConfig::ffmpeg PkgConfig::images)
hearth_layer(commands USES formats
  LINKS nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ICU::i18n ICU::uc PkgConfig::archive PkgConfig::utf8proc)
hearth_layer(speech USES graph formats models media commands
  LINKS nlohmann_json::nlohmann_json ICU::i18n ICU::uc PkgConfig::utf8proc ZLIB::ZLIB)
hearth_layer(text USES graph formats models media
  LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::pcre2 PkgConfig::utf8proc)
hearth_layer(hub USES formats LINKS nlohmann_json::nlohmann_json CURL::libcurl OpenSSL::Crypto)
hearth_layer(api USES graph backends/cpu reference formats models media commands speech text hub)
hearth_compile_quickly(hearth_base hearth_backends_cpu hearth_reference hearth_media)
hearth_compile_quickly(WARM hearth_graph hearth_formats hearth_models hearth_commands hearth_speech hearth_text)
hearth_compile_quickly(COLD hearth_hub hearth_api)
target_compile_features(hearth_api PUBLIC cxx_std_20)
add_library(hearth::hearth ALIAS hearth_api)
include(cmake/Modules.cmake)
include(cmake/PackagedData.cmake)
include(cmake/KernelTargets.cmake)

# A project that takes Hearth in wants only the library.
if(NOT HEARTH_BUILD_PROGRAM)
  return()
endif()

hearth_layer(relay USES formats media speech hub LINKS nlohmann_json::nlohmann_json CURL::libcurl PkgConfig::archive)
hearth_layer(home_assistant USES formats commands LINKS nlohmann_json::nlohmann_json CURL::libcurl PkgConfig::xxhash)
hearth_layer(serve USES formats media commands speech text hub relay home_assistant api LINKS nlohmann_json::nlohmann_json CURL::libcurl OpenSSL::Crypto resolv)
hearth_layer(cli USES formats media commands speech hub home_assistant api serve LINKS CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
hearth_layer(c_api USES media speech api LINKS nlohmann_json::nlohmann_json)
hearth_compile_quickly(COLD hearth_relay hearth_home_assistant hearth_serve hearth_cli hearth_c_api)
include(cmake/WebPage.cmake)
target_include_directories(hearth_serve SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
set_source_files_properties(src/serve/net/http_connection.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(backends_file ${PROJECT_SOURCE_DIR}/src/relay/backends.json)
set_source_files_properties(src/relay/catalog.cc PROPERTIES
  COMPILE_DEFINITIONS HEARTH_BACKENDS_FILE="${backends_file}" OBJECT_DEPENDS ${backends_file})

add_executable(hearth src/cli/main.cc)
target_link_libraries(hearth PRIVATE hearth_cli)
include(cmake/Install.cmake)

if(HEARTH_BUILD_TESTS STREQUAL "IF_FOUND")
  find_package(rapidcheck QUIET)
  set(HEARTH_BUILD_TESTS ${rapidcheck_FOUND})
endif()
if(HEARTH_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
