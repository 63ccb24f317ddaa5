#include "api/cpu_fallback.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "api/check/trust.h"
#include "base/fail.h"

namespace hearth::api {
namespace {

using speech::ChunkRecognizer;

std::unique_ptr<ChunkRecognizer> load_on_cpu_after(const graph::DeviceError& error, const ModelOptions& options,
                                                   const LoadOnDevice& load) {
  if (options.on_warning) options.on_warning(std::format("going on on cpu, since the GPU failed: {}", error.what()));
  return load(cpu_device(options.threads), options_for_fallback(options));
}

class FallbackRecognizer final : public ChunkRecognizer {
 public:
  FallbackRecognizer(std::unique_ptr<ChunkRecognizer> first, std::string gpu, ModelOptions options, LoadOnDevice load)
      : ChunkRecognizer(first->traits(), first->policy(), first->vad()),
        gpu_(std::move(gpu)),
        options_(std::move(options)),
        load_(std::move(load)),
        first_(std::move(first)),
        current_(first_.get()) {}

  std::unique_ptr<speech::PendingChunk> start(const speech::ChunkRequest& request,
                                              const TranscribeOptions& options) override {
    if (has_fallen_back()) return current().start(request, options);
    return std::make_unique<RepeatableChunk>(*this, request, options);
  }

  /// This walk has consumed its audio and may have reported some text, so it cannot be repeated.
  Transcript transcribe_without_vad(media::AudioSource& audio, const TranscribeOptions& options,
                                    WorkClass work_class) override try {
    return current().transcribe_without_vad(audio, options, work_class);
  } catch (const graph::DeviceError& error) {
    fall_back(error);
    fail<graph::DeviceError>("{}; the model has moved to cpu, so try again", error.what());
  }

  void warm_up() override try { current().warm_up(); } catch (const graph::DeviceError& error) {
    fall_back(error);
  }

  bool has_fallen_back() const override { return gpu_.empty() || &current() != first_.get(); }

  void check(const TranscribeOptions& options) const override { current().check(options); }
  speech::SettledText settle(std::span<const speech::TimedToken> earlier,
                             std::span<const speech::TimedToken> later) const override {
    return current().settle(earlier, later);
  }
  speech::PromptUse prompt_use(const TranscribeOptions& options) const override {
    return current().prompt_use(options);
  }
  std::vector<speech::StageTime> time_stages(const speech::StageSettings& settings) const override {
    return current().time_stages(settings);
  }

 private:
  /// A chunk on the GPU, with a copy of what it takes to start it again.
  class RepeatableChunk final : public speech::PendingChunk {
   public:
    RepeatableChunk(FallbackRecognizer& owner, const speech::ChunkRequest& request, const TranscribeOptions& options)
        : owner_(owner),
          samples_(request.samples.begin(), request.samples.end()),
          settled_(request.settled.begin(), request.settled.end()),
          request_(request),
          options_(options),
          pending_(owner.first_->start(request, options)) {
      request_.samples = samples_;
      request_.settled = settled_;
    }

    bool ready() const override { return pending_->ready(); }
    speech::ChunkResult get(double previous_end, const std::function<bool()>& should_cancel) override try {
      return pending_->get(previous_end, should_cancel);
    } catch (const graph::DeviceError& error) {
      owner_.fall_back(error);
      pending_ = owner_.current().start(request_, options_);
      return pending_->get(previous_end, should_cancel);
    }

   private:
    FallbackRecognizer& owner_;
    std::vector<float> samples_;
    std::vector<speech::TimedToken> settled_;
    speech::ChunkRequest request_;
    TranscribeOptions options_;
    std::unique_ptr<speech::PendingChunk> pending_;
  };

  ChunkRecognizer& current() const { return *current_; }

  void fall_back(const graph::DeviceError& error) {
    const std::scoped_lock lock(mutex_);
    if (on_cpu_) return;
    distrust(gpu_, error.what());
    on_cpu_ = load_on_cpu_after(error, options_, load_);
    current_ = on_cpu_.get();
  }

  /// Empty if the model could not even be loaded there, so that the first recognizer is on the CPU.
  std::string gpu_;
  ModelOptions options_;
  LoadOnDevice load_;
  /// It outlives its failure, since chunks in flight refer to it.
  std::unique_ptr<ChunkRecognizer> first_;
  std::mutex mutex_;
  std::unique_ptr<ChunkRecognizer> on_cpu_;
  std::atomic<ChunkRecognizer*> current_;
};

}  // namespace

ModelOptions options_for_fallback(ModelOptions options) {
  if (options.precision == Precision::f16) {
    options.precision = Precision::f32;
    if (options.on_warning) options.on_warning("cpu has no f16, and computes in f32");
  }
  if (std::exchange(options.static_shapes, false) && options.on_warning)
    options.on_warning("cpu does not use static shapes");
  return options;
}

std::unique_ptr<speech::Recognizer> load_with_cpu_fallback(const Device& gpu, const ModelOptions& options,
                                                           const LoadOnDevice& load) try {
  return std::make_unique<FallbackRecognizer>(load(gpu, options), gpu.name, options, load);
} catch (const graph::DeviceError& error) {
  // The GPU stays trusted, since a smaller model may fit.
  return std::make_unique<FallbackRecognizer>(load_on_cpu_after(error, options, load), "", options, load);
}

}  // namespace hearth::api
