#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <vector>

#include "shardrand/detail/plan/byte_span.hpp"
#include "shardrand/detail/plan/plan.hpp"

// What every back end does with a list of draws and views, before it computes any.
namespace shardrand::detail {

struct Fill {
  const Plan* plan;
  const View* out;
};

/// Checks every pair, and cuts the list into rounds. The fills of one round share no memory, so
/// they may run in any order. Running the rounds in order gives what one call for each would: of
/// two draws for tied weights, the later stays. Empty fills are left out.
inline std::vector<std::vector<Fill>> in_rounds(const std::vector<const Plan*>& plans,
                                                const std::vector<View>& views) {
  if (views.size() != plans.size()) {
    refuse("view", "expected one for each of ", plans.size(), " draws, got ", views.size());
  }
  std::vector<std::vector<Fill>> rounds;
  std::map<std::uintptr_t, std::uintptr_t> taken;  // where each span of this round begins and ends
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const Plan& plan = *plans[i];
    plan.require_no_inputs();
    plan.require_fit(views[i], i);
    if (plan.numel() == 0) continue;
    const ByteSpan span(views[i]);
    const auto after = taken.lower_bound(span.end);
    if (rounds.empty() || (after != taken.begin() && std::prev(after)->second > span.begin)) {
      rounds.emplace_back();
      taken.clear();
    }
    taken.emplace(span.begin, span.end);
    rounds.back().push_back({&plan, &views[i]});
  }
  return rounds;
}

}  // namespace shardrand::detail
