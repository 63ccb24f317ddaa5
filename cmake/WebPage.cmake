# The assembler takes the files of web/ into the program, which the compiler's dependency list does not show.
file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set_source_files_properties(src/serve/web_page.cc PROPERTIES
  COMPILE_DEFINITIONS HEARTH_WEB_FOLDER="${PROJECT_SOURCE_DIR}/web"
  OBJECT_DEPENDS "${web_files}")
