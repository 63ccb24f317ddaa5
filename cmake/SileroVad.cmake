# Builds the weights of Silero VAD (MIT) into the program, from the package that its makers publish.
set(HEARTH_SILERO_WEIGHTS "" CACHE FILEPATH "silero_vad_16k.safetensors from the silero-vad package; fetched with pip if empty")

set(silero_version 6.3)
set(silero_digest 4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90)
set(silero_weights ${HEARTH_SILERO_WEIGHTS})
if(NOT silero_weights)
  set(folder ${PROJECT_BINARY_DIR}/silero-vad-${silero_version})
  set(silero_weights ${folder}/silero_vad/data/silero_vad_16k.safetensors)
  if(NOT EXISTS ${folder}/complete)
    find_package(Python3 REQUIRED)
    file(WRITE ${folder}/requirements.txt "silero-vad==${silero_version} --hash=sha256:${silero_digest}\n")
    execute_process(
      COMMAND ${Python3_EXECUTABLE} -m pip download --quiet --no-deps --dest ${folder} -r ${folder}/requirements.txt
      COMMAND_ERROR_IS_FATAL ANY)
    file(ARCHIVE_EXTRACT INPUT ${folder}/silero_vad-${silero_version}-py3-none-any.whl DESTINATION ${folder})
    file(TOUCH ${folder}/complete)
  endif()
endif()

set_source_files_properties(src/models/silero_vad.cc PROPERTIES
  COMPILE_DEFINITIONS HEARTH_SILERO_WEIGHTS="${silero_weights}"
  OBJECT_DEPENDS ${silero_weights})
