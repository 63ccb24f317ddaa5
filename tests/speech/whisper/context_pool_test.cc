#include "speech/whisper/context_pool.h"

#include <gtest/gtest.h>

#include <random>

namespace hearth::speech {
namespace {

/// Its contexts add up the frames that they have ever held.
class CountingProgram final : public graph::Program {
 public:
  struct Counted final : graph::Context {
    explicit Counted(int& all_frames) : total(all_frames) {}
    ~Counted() override { total -= frames; }
    void copy_recurrent_states(const graph::Context& /*other*/) override {}
    void hold(int count) { total += std::max(0, count - std::exchange(frames, std::max(frames, count))); }
    int& total;
    int frames = 0;
  };

  std::unique_ptr<graph::Context> create_context() const override { return std::make_unique<Counted>(resident_frames); }
  std::unique_ptr<graph::Runner> create_runner(int /*graph*/) const override { return nullptr; }

  mutable int resident_frames = 0;
};

TEST(ContextPoolTest, NeverKeepsMoreFramesThanItsLimit) {
  constexpr int kLimit = 12000;
  const CountingProgram program;
  ContextPool pool(program, kLimit);
  std::mt19937 random(1);
  std::vector<ContextPool::Loan> loans;
  std::size_t most_loans = 0;
  for (int step = 0; step < 5000; ++step) {
    const int frames = random() % 4 == 0 ? 3000 : 1 + static_cast<int>(random() % 600);
    ContextPool::Loan loan = random() % 5 < 3 ? pool.lend(frames) : ContextPool::Loan();
    if (loan.context) {
      static_cast<CountingProgram::Counted&>(*loan.context).hold(frames);
      loans.push_back(std::move(loan));
    } else if (!loans.empty()) {
      std::swap(loans[random() % loans.size()], loans.back());
      pool.take_back(loans.back());
      loans.pop_back();
    }
    ASSERT_LE(program.resident_frames, kLimit);
    most_loans = std::max(most_loans, loans.size());
  }
  EXPECT_GE(most_loans, 8) << "short windows should take less room than whole ones";
}

}  // namespace
}  // namespace hearth::speech
