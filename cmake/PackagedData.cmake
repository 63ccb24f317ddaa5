# Builds data into the program from the Python packages in which its makers publish it. NOTICE credits both.
set(HEARTH_SILERO_WEIGHTS "" CACHE FILEPATH "silero_vad_16k.safetensors from the silero-vad package; fetched with pip if empty")
set(HEARTH_INTENTS_WHEEL "" CACHE FILEPATH "The wheel of the home-assistant-intents package; fetched with pip if empty")

# Sets `path` to the wheel of that version and digest, which it downloads once.
function(hearth_fetch_wheel path package version digest)
  set(folder ${PROJECT_BINARY_DIR}/${package}-${version})
  if(NOT EXISTS ${folder}/complete)
    find_package(Python3 REQUIRED)
    file(WRITE ${folder}/requirements.txt "${package}==${version} --hash=sha256:${digest}\n")
    execute_process(
      COMMAND ${Python3_EXECUTABLE} -m pip download --quiet --no-deps --dest ${folder} -r ${folder}/requirements.txt
      COMMAND_ERROR_IS_FATAL ANY)
    file(TOUCH ${folder}/complete)
  endif()
  string(REPLACE "-" "_" name ${package})
  set(${path} ${folder}/${name}-${version}-py3-none-any.whl PARENT_SCOPE)
endfunction()

set(silero_weights ${HEARTH_SILERO_WEIGHTS})
if(NOT silero_weights)
  hearth_fetch_wheel(wheel silero-vad 6.3 4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90)
  cmake_path(GET wheel PARENT_PATH folder)
  set(member silero_vad/data/silero_vad_16k.safetensors)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder} PATTERNS ${member})
  set(silero_weights ${folder}/${member})
endif()
set_source_files_properties(src/models/silero_vad.cc PROPERTIES
  COMPILE_DEFINITIONS HEARTH_SILERO_WEIGHTS="${silero_weights}" OBJECT_DEPENDS ${silero_weights})

set(intents_wheel ${HEARTH_INTENTS_WHEEL})
if(NOT intents_wheel)
  hearth_fetch_wheel(intents_wheel home-assistant-intents 2026.12.1
    77fc34bfa72d8f2071b692018c38af9ed14d09e1966575fe3e6c0a4553f68458)
endif()
set_source_files_properties(src/commands/builtin_sentences.cc PROPERTIES
  COMPILE_DEFINITIONS HEARTH_INTENTS_WHEEL="${intents_wheel}" OBJECT_DEPENDS ${intents_wheel})
