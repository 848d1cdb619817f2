#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/evaluate/fill_list.hpp"
#include "shardrand/detail/evaluate/serial_fill.hpp"
#include "shardrand/fill.hpp"

// The back end that needs no library.
namespace shardrand {

/// Fills on the calling thread, with the values that `Cpu` gives. Its speed is that of your
/// compiler and flags.
struct Serial {};

/// Adds `increment`, a multiple of 4, to an offset tensor in host memory.
inline void advance(const Serial& /*serial*/, const StateTensors& state, std::uint64_t increment) {
  detail::advance_on_host(*state.offset(), increment);
}

// These are templates so that only the files that call them compile the samplers.
namespace detail {

template <class Pairings = scalar::Pairings>
void run(const Serial& /*serial*/, const Plan& plan, const Inputs& inputs, const View& out) {
  run_serially<Pairings>(plan, inputs, out);
}

template <class Distribution>
void run_known(const Serial& serial, Tag<Distribution> /*known*/, const Plan& plan,
               const Inputs& inputs, const View& out) {
  run<PairingsOf<Distribution>>(serial, plan, inputs, out);
}

template <class Pairings = scalar::Pairings>
void run(const Serial& serial, const std::vector<const Plan*>& plans,
         const std::vector<View>& views) {
  const auto rounds = in_rounds(plans, views);
  for (const Plan* plan : plans) require_reachable(*plan);
  for (const auto& round : rounds) {
    for (const auto& [plan, out] : round) run<Pairings>(serial, *plan, {}, *out);
  }
}

}  // namespace detail
}  // namespace shardrand
