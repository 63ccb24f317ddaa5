# What `cmake --install` gives: the program, and the library as one shared file, so that its users need none of its
# dependencies' headers.
include(CMakePackageConfigHelpers)

add_library(hearth_shared SHARED ${PROJECT_SOURCE_DIR}/src/base/version.h)
target_link_libraries(hearth_shared PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,hearth_c_api,hearth_api>")
target_compile_features(hearth_shared INTERFACE cxx_std_20)
set_target_properties(hearth_shared PROPERTIES
  LINKER_LANGUAGE CXX OUTPUT_NAME hearth EXPORT_NAME hearth SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(hearth hearth_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The Python package reads its declarations from these, so the build folder can serve as its installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/hearth ${PROJECT_BINARY_DIR}/include/hearth SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/c_api ${PROJECT_BINARY_DIR}/include/c_api SYMBOLIC)

install(TARGETS hearth DESTINATION bin)
install(TARGETS hearth_shared EXPORT hearth DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/hearth DESTINATION include)
install(EXPORT hearth NAMESPACE hearth:: FILE hearth-config.cmake DESTINATION lib/cmake/hearth)
write_basic_package_version_file(hearth-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hearth-config-version.cmake DESTINATION lib/cmake/hearth)
install(FILES LICENSE NOTICE DESTINATION share/doc/hearth)
