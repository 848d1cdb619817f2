#pragma once

#include <optional>

#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/host/passes.hpp"
#include "shardrand/detail/host/word_stream.hpp"

namespace shardrand::detail::host {

/// Indices whose batches follow each other in the stream. The last batch may be cut short.
struct Section {
  Index begin, end;
  Index first_word;
};

/// Which words make each real number of one op.
struct Plan {
  Sampler sampler;
  State start;
  /// An index before the body takes the normal that the last op kept. The tail is empty, unless
  /// 16 normals are drawn again because the tensor does not end with a whole batch.
  Section body, tail;
  Index words;  // that the op takes
};

/// `end` is the twister after the op's words, if a fill has come that far.
inline State state_after(const Plan& plan, std::optional<Twister> end = std::nullopt) {
  State state = plan.start;
  if (plan.body.begin > 0) state.kept_normal.reset();
  if (plan.words == 0) return state;
  const bool keeps_normal = plan.sampler.kind == Sampler::Kind::normal_pairs &&
                            (plan.body.end - plan.body.begin) % 2 == 1;
  if (keeps_normal || !end) {
    const DefaultFloatEnvironment environment;
    WordStream stream(plan.start.twister, plain::twister_passes);
    stream.seek(plan.words - (keeps_normal ? 4 : 0));
    if (keeps_normal) state.kept_normal = plain::normal_pair(stream.take(4)).second;
    end = stream.twister();
  }
  state.twister = *end;
  return state;
}

}  // namespace shardrand::detail::host
