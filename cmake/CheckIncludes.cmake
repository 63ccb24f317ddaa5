# cmake -DSOURCE_DIR=<src> -DLAYER=<folder> -DUSES=<folder>,... -P CheckIncludes.cmake
#
# Fails if a file of the layer includes a header of a layer that is neither its own nor in USES.
cmake_minimum_required(VERSION 3.25)

string(REPLACE "," "|" allowed "${LAYER},${USES}")
string(REGEX REPLACE "\\|$" "" allowed "${allowed}")
set(directive "^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">]+)")
file(GLOB_RECURSE files ${SOURCE_DIR}/${LAYER}/*.cc ${SOURCE_DIR}/${LAYER}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${file} lines REGEX "${directive}" ENCODING UTF-8)
  foreach(line IN LISTS lines)
    string(REGEX MATCH "${directive}" line "${line}")
    set(header "${CMAKE_MATCH_1}")
    set(is_foreign FALSE)
    if(header MATCHES "/" AND EXISTS "${SOURCE_DIR}/${header}" AND NOT header MATCHES "^(${allowed})/")
      set(is_foreign TRUE)
    endif()
    if(is_foreign OR header MATCHES "\\.\\./")
      message(SEND_ERROR " ${file}: ${LAYER} may not include ${header}: see Layers in docs/architecture.md")
    endif()
  endforeach()
endforeach()
