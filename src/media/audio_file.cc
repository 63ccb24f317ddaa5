#include "media/audio_file.h"

#include <fcntl.h>

#include "base/fail.h"
#include "media/track_decoder.h"

namespace hearth::media {
namespace {

OpenFile open_for_reading(const std::filesystem::path& path) {
  OpenFile file{FileDescriptor(), path == "-" ? "standard input" : path};
  file.descriptor = FileDescriptor(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.descriptor) fail_errno(file.name, "open");
  return file;
}

}  // namespace

AudioFile::AudioFile(const std::filesystem::path& path) : AudioFile(open_for_reading(path)) {}

AudioFile::AudioFile(OpenFile file)
    : bytes_(std::make_shared<ByteSource>(std::move(file))),
      demuxer_(std::make_unique<Demuxer>(*bytes_)),
      tracks_(demuxer_->tracks()),
      expected_seconds_(demuxer_->expected_seconds()) {}

AudioFile::~AudioFile() = default;

const std::string& AudioFile::name() const { return bytes_->name(); }

std::unique_ptr<AudioSource> AudioFile::open(const AudioChoice& choice) {
  if (demuxer_) {
    bytes_->keep_for_rereading(may_reread_);
  } else {
    bytes_->make_seekable();
    demuxer_ = std::make_unique<Demuxer>(*bytes_);
  }
  demuxer_->select(choice.track);
  return decode_track(bytes_, std::move(demuxer_), choice.channel);
}

std::unique_ptr<AudioSource> open_audio_file(const std::filesystem::path& path) { return AudioFile(path).open({}); }

}  // namespace hearth::media
