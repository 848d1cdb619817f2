#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/output.hpp"

// The checks of several ops in a row: lists, state tensors and graphs.
namespace shardrand::cli {

/// Ops that follow each other, as in a program, and their outputs.
class Sequence {
 public:
  Sequence(instruments::Device& device, int count) : device_(device) {
    constexpr const char* samplers[] = {"rand --dtype float32", "randn --dtype bfloat16",
                                        "dropout-mask"};
    for (int i = 0; i < count; ++i) {
      commands_.push_back(fmt::format("{} --gpu nvidia:2:512 --shape {}", samplers[i % 3],
                                      i % 4 == 0 ? 9000 + i : 101 * i));
      drawings_.emplace_back(commands_.back() + " --seed 0");
      outputs_.emplace_back(device, drawings_.back().first());
    }
  }

  [[nodiscard]] const Profile& profile() const { return drawings_[0].generator().profile(); }

  /// In one call.
  void fill(Generator& generator) const {
    std::vector<Draw> draws;
    std::vector<View> views;
    for (std::size_t i = 0; i < drawings_.size(); ++i) {
      draws.push_back(drawings_[i].next(generator));
      views.push_back(outputs_[i].view());
    }
    shardrand::fill(device_.backend(), draws, views);
  }

  /// Returns the state that follows.
  [[nodiscard]] State require_values_from(const State& state) const {
    Generator generator(profile(), state);
    for (std::size_t i = 0; i < drawings_.size(); ++i) {
      in_draw(device_,
              fmt::format("{} --seed {} --offset {}", commands_[i], state.seed, generator.offset()),
              [&] { outputs_[i].require_values_of(drawings_[i].next(generator)); });
    }
    return generator.state();
  }

 private:
  instruments::Device& device_;
  std::vector<std::string> commands_;
  std::vector<Drawing> drawings_;
  std::vector<Output> outputs_;
};

inline constexpr State before_carry{0x123456789ABCDEF1, (1ULL << 34) - 8};

inline std::string check_list(instruments::Device& device) {
  constexpr int count = 90;
  const Sequence sequence(device, count);
  Generator generator(sequence.profile(), before_carry);
  sequence.fill(generator);
  static_cast<void>(sequence.require_values_from(before_carry));
  return fmt::format("{} tensors in one call", count);
}

/// A step is some fills and an advance. `prepare` returns what runs one.
inline void run_steps(instruments::Device& device,
                      const std::function<instruments::Work(const instruments::Work&)>& prepare) {
  const Sequence sequence(device, 3);
  const instruments::DeviceState on_device(device, before_carry);
  const instruments::Work step = prepare([&] {
    Generator generator(sequence.profile(), on_device.tensors());
    sequence.fill(generator);
    advance(device.backend(), on_device.tensors(), generator.offset());
  });
  for (State state : {before_carry, State{7, 1ULL << 40}}) {
    device.write(on_device.data(), &state, sizeof state);
    for (int repeat = 0; repeat < 3; ++repeat) {
      step();
      state = sequence.require_values_from(state);
      State actual;
      device.read(&actual, on_device.data(), sizeof actual);
      if (actual == state) continue;
      fail("the seed and offset are {} and {}, not {} and {}", actual.seed, actual.offset,
           state.seed, state.offset);
    }
  }
}

inline std::string check_state_tensors(instruments::Device& device) {
  run_steps(device, [](const instruments::Work& step) { return step; });
  return "fills read them, and advance moves them";
}

inline std::string check_graph(instruments::Device& device) {
  run_steps(device, [&](const instruments::Work& step) { return device.capture(step); });
  return "replays continue the stream, and see a new seed";
}

}  // namespace shardrand::cli
