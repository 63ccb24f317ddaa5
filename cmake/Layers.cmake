# hearth_layer(<folder> [MODULE] [USES <folder>...] [LINKS <library>...]) makes the library hearth_<folder> from src/<folder>.
#
# The layer's files may include its own headers, the public ones, base's, and those of the layers that USES names. USES
# is not transitive. An include path cannot enforce that, because the allowed headers include further layers in turn, so
# CheckIncludes.cmake reads the layer's files as part of its build.
function(hearth_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "MODULE" "" "USES;LINKS")
  string(REPLACE "/" "_" name ${folder})
  set(path ${PROJECT_SOURCE_DIR}/src/${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.cc ${path}/*.h)
  if(NOT folder STREQUAL "base")
    list(APPEND layer_USES base)
    list(REMOVE_DUPLICATES layer_USES)
  endif()

  set(checker ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
  set(stamp ${PROJECT_BINARY_DIR}/layers/${name}.checked)
  string(JOIN "," uses ${layer_USES})
  add_custom_command(OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}/src -DLAYER=${folder} -DUSES=${uses} -P ${checker}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${sources} ${checker} COMMENT "Checking the includes of ${folder}" VERBATIM)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")

  # src/ itself is on no include path. Each layer has a root that holds just a link to its folder.
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${path} ${root}/${folder} SYMBOLIC)

  list(TRANSFORM layer_USES REPLACE "/" "_")
  list(TRANSFORM layer_USES PREPEND hearth_)
  set(kind STATIC)
  if(layer_MODULE)
    set(kind MODULE)
  endif()
  add_library(hearth_${name} ${kind} ${sources} ${stamp})
  target_include_directories(hearth_${name} PUBLIC ${root} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(hearth_${name} PUBLIC ${layer_USES} ${layer_LINKS})
endfunction()
