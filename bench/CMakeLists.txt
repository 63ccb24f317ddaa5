# Highway includes this source again for each instruction set.
set_source_files_properties(limits.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(hearth_limits limits.cc)
target_include_directories(hearth_limits PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hearth_limits PRIVATE hearth_base hwy::hwy)

foreach(name latency short_windows sparse)
  add_executable(hearth_${name} ${name}.cc)
  target_link_libraries(hearth_${name} PRIVATE hearth::hearth)
endforeach()
