add_executable(hearth_limits limits.cc)
target_include_directories(hearth_limits PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hearth_limits PRIVATE hearth_base hwy::hwy)

add_executable(hearth_latency latency.cc)
target_link_libraries(hearth_latency PRIVATE hearth::hearth)
