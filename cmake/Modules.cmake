# The back ends that are loaded on demand. Each is built if its library is found, and the program works without them.

# hearth_module(<name> <library>...) makes lib/hearth/<name>.so from src/backends/<name>.
function(hearth_module name)
  hearth_layer(backends/${name} MODULE USES graph backends/feed LINKS ${ARGN})
  set_target_properties(hearth_backends_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hearth CXX_VISIBILITY_PRESET hidden
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hearth_backends_${name} DESTINATION lib/hearth)
  add_dependencies(hearth_api hearth_backends_${name})
endfunction()

option(HEARTH_BUILD_MODULES "Build the OpenVINO and ggml back ends, if their libraries are found" ${PROJECT_IS_TOP_LEVEL})
if(HEARTH_LEAN OR NOT HEARTH_BUILD_MODULES)
  return()
endif()

# Intel's Python package holds the headers too.
file(GLOB openvino_wheels ${CMAKE_PREFIX_PATH}/lib/python3*/site-packages/openvino/cmake)
find_package(OpenVINO 2026.4 CONFIG COMPONENTS Runtime HINTS ${openvino_wheels})
if(OpenVINO_FOUND)
  hearth_module(openvino openvino::runtime)
  # CMake leaves a library out of the search path if it lies in the checkout, as this one may.
  set_target_properties(hearth_backends_openvino PROPERTIES
    INSTALL_RPATH $<TARGET_FILE_DIR:openvino::runtime> BUILD_WITH_INSTALL_RPATH ON)
endif()

# Its CMake package would ask for the SDK of every back end that it was built with.
find_path(GGML_INCLUDE_DIR ggml-backend.h)
find_library(GGML_LIBRARY ggml)
find_library(GGML_BASE_LIBRARY ggml-base)
if(GGML_INCLUDE_DIR AND GGML_LIBRARY AND GGML_BASE_LIBRARY)
  hearth_module(ggml ${GGML_LIBRARY} ${GGML_BASE_LIBRARY})
  target_include_directories(hearth_backends_ggml SYSTEM PRIVATE ${GGML_INCLUDE_DIR})
endif()
