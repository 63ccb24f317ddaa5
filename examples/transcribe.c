// Prints each segment of a recording as it is heard, and then the whole transcript, all as JSON.
//
//   cc transcribe.c -lhearth -o transcribe && ./transcribe base talk.mp4

#include <stdio.h>
#include <string.h>

#include "hearth/hearth.h"

static int print_segment(void* output, const char* event, const char* json) {
  if (strcmp(event, "segment") == 0) fprintf(output, "%s\n", json);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    fputs("usage: transcribe MODEL FILE [OPTIONS]\n", stderr);
    return 2;
  }
  hearth_speech_model* model = NULL;
  char* transcript = NULL;
  hearth_status status = hearth_load_speech_model(argv[1], NULL, NULL, NULL, &model);
  if (status == HEARTH_OK)
    status = hearth_transcribe_file(model, argv[2], argv[3], NULL, print_segment, stdout, &transcript);
  if (status == HEARTH_OK) {
    puts(transcript);
  } else {
    fprintf(stderr, "%s\n", hearth_last_error());
  }
  hearth_free(transcript);
  hearth_free_speech_model(model);
  return (int)status;
}
