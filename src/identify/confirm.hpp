#pragma once

#include <optional>

#include "identify/identify.hpp"
#include "identify/statistics.hpp"

namespace shardrand::identify {

struct Confirmed {
  Parameters parameters;
  DType dtype;  // that was drawn
  double largest_error;
};

/// Holds calls to the whole tensor, a chunk at a time. It finds their parameters and dtype itself.
class Confirmer {
 public:
  Confirmer(const InputTensor& tensor, const Guess& guess, const Request& request)
      : tensor_(tensor), guess_(guess), request_(request) {}

  [[nodiscard]] std::optional<Confirmed> exact(Call call) const;
  /// To within the rounding of a few steps, and the differences between GPUs.
  [[nodiscard]] std::optional<Confirmed> close(Call call) const;

 private:
  struct Fit;
  struct Tolerance;

  [[nodiscard]] Fit fit(Call call) const;
  [[nodiscard]] Tolerance tolerance_for(const Fit& fit) const;
  /// The largest error in the first `most` values, or nothing if one is beyond the tolerance.
  [[nodiscard]] std::optional<double> largest_error(const Call& call, const Tolerance& tolerance,
                                                    std::int64_t most) const;
  [[nodiscard]] bool is_exact(const Call& call) const;
  /// Rounding to 16 bits hides the last digits of a std from a fit. But any value that a trial gets
  /// wrong shows on which side the true one lies.
  [[nodiscard]] double bisected_std(Call call) const;

  const InputTensor& tensor_;
  Guess guess_;
  const Request& request_;
};

}  // namespace shardrand::identify
