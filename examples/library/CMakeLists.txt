cmake_minimum_required(VERSION 3.25)
project(transcribe LANGUAGES CXX)

set(HEARTH_REPOSITORY "" CACHE STRING "A git URL to build Hearth from. If empty, an installed Hearth is used")
if(HEARTH_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(hearth GIT_REPOSITORY ${HEARTH_REPOSITORY} GIT_TAG HEAD)
  FetchContent_MakeAvailable(hearth)
else()
  find_package(hearth 0.1 REQUIRED)
endif()

add_executable(transcribe transcribe.cc)
target_link_libraries(transcribe PRIVATE hearth::hearth)
