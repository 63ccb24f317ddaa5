find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests take longer to compile than to run.
add_compile_options(-O1)

# One program per layer, from the *_test.cc files of the folder that mirrors it.
foreach(folder base kernels graph backends/cpu formats media speech text hub api serve cli)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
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

foreach(name probe text_probe)
  add_executable(hearth_${name} tools/${name}.cc)
  target_link_libraries(hearth_${name} PRIVATE hearth::hearth)
endforeach()
