#pragma once

#include <string>
#include <vector>

#include "instruments/device.hpp"
#include "instruments/gpu/special_functions.hpp"
#include "verify/checks.hpp"

// The checks named models/FUNCTION.
namespace shardrand::cli {

template <class Function>
std::string check_model(instruments::Device& device) {
  const instruments::Disagreement found =
      device.compare_with_model(detail::kind_of<Function>(detail::gpu::SpecialFunctions{}));
  if (found.count == 0) {
    return fmt::format("equals the hardware at all {} inputs", Function::inputs);
  }
  fail("{} of {} inputs differ. At the first, {:a}, the hardware gives {:a} and the model {:a}",
       found.count, Function::inputs, Function::input(found.first), found.hardware, found.model);
}

template <class... Functions>
std::vector<Check> model_checks(instruments::Device& device,
                                detail::TypeList<Functions...> /*list*/) {
  return {{std::string("models/") + Functions::name,
           [&device] { return check_model<Functions>(device); }}...};
}

}  // namespace shardrand::cli
