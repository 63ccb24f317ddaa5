foreach(name latency limits short_windows sparse)
  add_executable(hearth_${name} ${name}.cc)
  target_link_libraries(hearth_${name} PRIVATE hearth::hearth)
endforeach()
