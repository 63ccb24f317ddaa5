find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests take longer to compile than to run.
add_compile_options(-O1)

# One program per layer, from the *_test.cc files of the folder that mirrors it.
foreach(folder base kernels graph backends/cpu formats media commands speech text hub api serve cli)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  if(NOT sources)
    continue()
  endif()
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name}_test PRIVATE HEARTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE hearth_${name} GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()
target_link_libraries(backends_cpu_test PRIVATE hearth_reference)

foreach(name probe schema_probe sentence_probe text_probe)
  add_executable(hearth_${name} tools/${name}.cc)
  target_include_directories(hearth_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(hearth_${name} PRIVATE hearth::hearth)
endforeach()

add_library(kill_on_sync MODULE tools/kill_on_sync.cc)
set_target_properties(kill_on_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# A folder for HEARTH_MODULES, in which it takes the place of ggml's module.
add_library(mock_gpu MODULE tools/mock_gpu.cc)
target_link_libraries(mock_gpu PRIVATE hearth_backends_cpu)
set_target_properties(mock_gpu PROPERTIES
  PREFIX "" OUTPUT_NAME ggml LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mock_gpu)
add_library(failing_ggml MODULE tools/failing_ggml.cc)
set_target_properties(failing_ggml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_library(fuzz_targets STATIC fuzz/targets.cc)
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC hearth_serve)
target_sources(serve_test PRIVATE fuzz/findings_test.cc)
target_link_libraries(serve_test PRIVATE fuzz_targets)
if(HEARTH_BUILD_FUZZER)
  foreach(layer formats commands text serve)
    target_compile_options(hearth_${layer} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(hearth_fuzz fuzz/fuzzer.cc)
  target_link_libraries(hearth_fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()
add_subdirectory(released)
