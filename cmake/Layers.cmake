# hearth_layer(<folder> [MODULE] [USES <folder>...] [LINKS <library>...]) makes the library hearth_<folder> from src/<folder>.
#
# src/ itself is on no include path. Each layer gets a root of its own that holds just a link to its folder, so an
# #include of a layer that USES does not lead to fails to compile.
function(hearth_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "MODULE" "" "USES;LINKS")
  string(REPLACE "/" "_" name ${folder})
  set(path ${PROJECT_SOURCE_DIR}/src/${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.cc ${path}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")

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
  add_library(hearth_${name} ${kind} ${sources})
  target_include_directories(hearth_${name} PUBLIC ${root} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(hearth_${name} PUBLIC ${layer_USES} ${layer_LINKS})
endfunction()
