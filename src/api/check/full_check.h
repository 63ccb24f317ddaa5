#pragma once

#include <functional>

#include "api/check/checker.h"

namespace hearth::api {

struct CheckSettings {
  /// `device` is "auto" for all, or names between commas. `threads` is the most that are tried.
  ModelOptions options;
  /// Otherwise every precision that a device has is checked.
  bool has_one_precision = false;
};

/// What `hearth bench --check` does: every workload on every device, instruction set and precision.
class FullCheck {
 public:
  /// A named device that is absent, or cannot do as the settings ask, is an OptionError.
  explicit FullCheck(CheckSettings settings);

  const std::vector<Device>& devices() const { return devices_; }
  /// The usable devices that it leaves out unasked, and why.
  const std::vector<MissingDevice>& left_out() const { return left_out_; }
  /// Empty if the settings name the devices. No other back end is then loaded, so a broken one cannot get in the way.
  const std::vector<MissingDevice>& missing() const { return missing_; }
  /// The CPU's: the one that HEARTH_ISA names, or else all.
  const std::vector<std::string>& instruction_sets() const { return instruction_sets_; }

  /// Reports each workload with the names of its runs, and then each of its results as it comes. It also renews what
  /// "auto" remembers of each GPU.
  void run(const std::function<void(const Workload&, const std::vector<std::string>&)>& on_workload,
           const std::function<void(const CheckResult&)>& on_result) const;

 private:
  std::vector<Trial> trials_of(const Device& device) const;

  CheckSettings settings_;
  std::vector<Device> devices_;
  std::vector<MissingDevice> left_out_;
  std::vector<MissingDevice> missing_;
  std::vector<std::string> instruction_sets_;
};

}  // namespace hearth::api
