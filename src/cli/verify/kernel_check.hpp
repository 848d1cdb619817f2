#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "io/text.hpp"
#include "verify/cases.hpp"
#include "verify/output.hpp"

// The checks named kernels/SAMPLER.
namespace shardrand::cli {

/// Iterations one sampler's dtypes, profiles and layouts.
class KernelCheck {
 public:
  KernelCheck(instruments::Device& device, const DistributionCase& sampler)
      : device_(device),
        sampler_(sampler),
        is_keyed_(sampler.command.find("--key") != std::string_view::npos) {}

  std::string run() {
    for (const detail::DTypeFacts& dtype : detail::dtype_facts) {
      if (!takes(dtype.name, verified_profiles[0])) continue;
      // Once at a real GPU's size, where every multiprocessor and thread has work.
      if (draws_ == 0 && sampler_.layouts == &common_layouts) {
        compare(dtype.name, "--gpu " + device_.facts().gpu.value_or("l4"),
                device_.facts().gpu ? "--shape 2400008" : "--shape 400008");
      }
      for (const std::string_view profile : verified_profiles) {
        if (!takes(dtype.name, profile)) continue;
        for (const std::string_view layout : *sampler_.layouts) {
          if (is_keyed_ && layout.find("--strides") != std::string_view::npos) continue;
          compare(dtype.name, profile, layout);
        }
      }
    }
    if (draws_ == 0) fail("no dtype takes {}", sampler_.command);
    std::string exact = fmt::format("{} draws equal the {}", draws_ - close_draws_,
                                    device_.facts().gpu ? "CPU's" : "scalar code's");
    if (close_draws_ == 0) return exact;
    return fmt::format("{}; {} that have no exact model are close", exact, close_draws_);
  }

 private:
  [[nodiscard]] std::string command(std::string_view dtype, std::string_view profile,
                                    std::string_view layout) const {
    const std::string state = is_keyed_ ? "" : " " + std::string(verified_state);
    return fmt::format("{}{} --dtype {} {} {}", sampler_.command, state, dtype, profile, layout);
  }

  [[nodiscard]] bool takes(std::string_view dtype, std::string_view profile) const {
    try {
      static_cast<void>(Drawing(command(dtype, profile, sampler_.layouts->at(0))).first());
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  [[nodiscard]] Agreement agreement(const Profile& profile, std::string_view dtype) const {
    const Vendor vendor = profile.gpu.vendor();
    if (profile.math != Math::gpu || vendor_of(device_) != vendor) return Agreement::exact;
    const auto close = io::split_at(
        vendor == Vendor::nvidia ? sampler_.close_on_nvidia : sampler_.close_on_amd, " ");
    const auto applies = [&](std::string_view name) { return name == "all" || name == dtype; };
    if (std::none_of(close.begin(), close.end(), applies)) return Agreement::exact;
    return sampler_.counts ? Agreement::off_by_one : Agreement::close;
  }

  void compare(std::string_view dtype, std::string_view profile, std::string_view layout) {
    const std::string whole = command(dtype, profile, layout);
    in_draw(device_, whole, [&] {
      const Drawing drawing(whole);
      const Draw draw = drawing.first();
      const Agreement wanted = agreement(drawing.generator().profile(), dtype);
      const Output aligned(device_, draw);
      shardrand::fill(device_.backend(), draw, aligned.view());
      const Bytes values = aligned.require_values_of(draw, wanted);

      const Output shifted(device_, draw, 1);
      shardrand::fill(device_.backend(), draw, shifted.view());
      if (const auto difference =
              first_difference(draw, shifted.read(), values, Agreement::exact)) {
        fail("one element past an aligned address, {}", *difference);
      }
      ++draws_;
      close_draws_ += wanted == Agreement::exact ? 0 : 1;
    });
  }

  instruments::Device& device_;
  const DistributionCase& sampler_;
  bool is_keyed_;
  int draws_ = 0;
  int close_draws_ = 0;
};

}  // namespace shardrand::cli
