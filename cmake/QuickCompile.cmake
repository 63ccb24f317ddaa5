# With HEARTH_QUICK_COMPILE, shortens the time to compile all but the kernels. It needs Clang.
option(HEARTH_QUICK_COMPILE "Share a precompiled header, and optimise less where speed does not matter" OFF)

if(HEARTH_QUICK_COMPILE)
  # The header's inline functions and templates are also turned into machine code once, in this library.
  file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
  add_library(hearth_precompiled STATIC ${PROJECT_BINARY_DIR}/precompiled.cc)
  target_precompile_headers(hearth_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.h)
  target_link_libraries(hearth_precompiled PRIVATE nlohmann_json::nlohmann_json)
  # A precompiled header serves only its own level. A sanitizer's preset has chosen a lower one already.
  string(REGEX MATCH "-O[12]" quick_level "${CMAKE_CXX_FLAGS_RELEASE} -O2")
  target_compile_options(hearth_precompiled PRIVATE ${quick_level} -fpch-codegen "SHELL:-Xclang -building-pch-with-obj")
  set_target_properties(hearth_precompiled PROPERTIES UNITY_BUILD OFF)
endif()

# hearth_compile_quickly([WARM | COLD] <target>...): WARM code inlines only small functions, and COLD code, which is on no
# hot path, only trivial ones.
function(hearth_compile_quickly)
  cmake_parse_arguments(PARSE_ARGV 0 quick "WARM;COLD" "" "")
  if(NOT HEARTH_QUICK_COMPILE)
    return()
  endif()
  foreach(target IN LISTS quick_UNPARSED_ARGUMENTS)
    target_precompile_headers(${target} REUSE_FROM hearth_precompiled)
    target_link_libraries(${target} PRIVATE hearth_precompiled)
    # The header was compiled with -fPIC, and a program would get -fPIE.
    target_compile_options(${target} PRIVATE ${quick_level} $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>)
    if(quick_WARM OR quick_COLD)
      set(limit $<IF:$<BOOL:${quick_WARM}>,40,5>)
      target_compile_options(${target} PRIVATE
        "SHELL:-mllvm -inline-threshold=${limit}" "SHELL:-mllvm -inlinehint-threshold=${limit}")
    endif()
  endforeach()
endfunction()
