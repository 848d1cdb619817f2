// The functions of shardrand/cpu.hpp. They hand plans to the rest of this folder.
#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "fill.hpp"
#include "flips.hpp"
#include "race.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"
#include "sort.hpp"

namespace shardrand {
namespace {

/// `scratch` is as long as `ranks`.
void draw_ranks(const Cpu& cpu, const detail::PlannedPermutation& permutation, std::uint64_t* ranks,
                std::uint64_t* scratch) {
  const detail::Plan& plan = permutation.sort_keys;
  const auto count = static_cast<std::size_t>(plan.numel());
  const bool wide = plan.dtype() == DType::int64;
  detail::fill_on_threads(cpu.threads, plan, {wide ? ranks : scratch, plan.dtype(), plan.shape()});
  for (std::size_t i = 0; !wide && i < count; ++i) {
    std::uint32_t key = 0;
    std::memcpy(&key, reinterpret_cast<const std::byte*>(scratch) + i * sizeof key, sizeof key);
    ranks[i] = key;
  }
  std::transform(ranks, ranks + count, ranks,
                 [permutation](std::uint64_t key) { return permutation.rank_of(key); });
}

void race(const Cpu& cpu, const ConstView& weights, const std::vector<detail::Plan>& noise,
          const View& out, detail::TieOrder ties = detail::TieOrder::of_topk) {
  const auto bad = detail::race_on_threads(cpu.threads, weights, noise, ties, out);
  if (bad && bad->weight == 0) detail::refuse_zeros(bad->row);
  if (bad) detail::refuse_weight(bad->weight, bad->row);
}

}  // namespace

void fill(const Cpu& cpu, const Draw& draw, const View& out) {
  detail::fill_on_threads(cpu.threads, detail::plan_of(draw), out);
}

void fill(const Cpu& cpu, const std::vector<Draw>& draws, const std::vector<View>& views) {
  detail::fill_on_threads(cpu.threads, detail::plans_of(draws), views);
}

void advance(const Cpu& /*cpu*/, const StateTensors& state, std::uint64_t increment) {
  detail::advance_on_host(*state.offset(), increment);
}

void randperm(const Cpu& cpu, Generator& generator, const View& out) {
  if (out.shape().size() != 1) {
    detail::refuse("shape", "expected one dim for randperm, got ", out.shape());
  }
  const auto permutation = detail::plan_permutation(generator, out.dtype(), out.shape()[0]);
  const auto count = static_cast<std::size_t>(out.shape()[0]);
  const std::unique_ptr<std::uint64_t[]> memory(new std::uint64_t[2 * count]);
  std::uint64_t* const ranks = memory.get();
  std::uint64_t* const positions = ranks + count;
  draw_ranks(cpu, permutation, ranks, positions);
  for (const auto& [begin, end] :
       detail::sort_by_rank(ranks, count, permutation.key_bits, positions)) {
    detail::shuffle_tie(positions, begin, end, permutation.ties.loaded());
  }

  detail::visit_element_type(out.dtype(), [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    auto* const data = static_cast<Element*>(out.data());
    const std::int64_t step = out.strides()[0];
    for (std::size_t i = 0; i < count; ++i) {
      data[static_cast<std::int64_t>(i) * step] = detail::to_element<Element>(positions[i]);
    }
  });
  generator.reserve(permutation.increment);
}

void bernoulli(const Cpu& cpu, Generator& generator, const ConstView& p, const View& out) {
  detail::flip_in_place(generator, p, out, [&](const detail::Flips& flips) {
    detail::flip_on_threads(cpu.threads, flips);
  });
}

void multinomial(const Cpu& cpu, Generator& generator, const ConstView& weights, const View& out,
                 bool replacement) {
  detail::require_race(weights, out, replacement);
  const Strides layout =
      detail::strides_like(weights.shape(), detail::unflipped(weights.strides()));
  Generator moved = generator;
  race(cpu, weights,
       {detail::plan_of(moved.draw(Exponential{}, weights.dtype(), weights.shape(), layout))}, out);
  generator = moved;
}

void multinomial(const Cpu& cpu, const Draw& noise, const ConstView& weights, const View& out) {
  detail::require_race(weights, out, false);
  if (noise.dtype() != weights.dtype() || noise.shape() != weights.shape()) {
    detail::refuse("noise", "expected the weights' ", weights.dtype(), " ", weights.shape(),
                   ", got ", noise.dtype(), " ", noise.shape());
  }
  race(cpu, weights, {detail::plan_of(noise)}, out);
}

void multinomial(const Cpu& cpu, const std::vector<Generator*>& generators,
                 const ConstView& weights, const View& out) {
  detail::require_race(weights, out, false);
  const Shape& shape = weights.shape();
  if (Shape{generators.size(), shape[shape.size() - 1]} != shape) {
    detail::refuse("generators", "expected one for each row of a matrix, got ", generators.size(),
                   " for ", shape);
  }
  std::map<Generator*, Generator> moved;
  std::vector<detail::Plan> noise;
  noise.reserve(generators.size());
  for (Generator* generator : generators) {
    if (generator == nullptr) detail::refuse("generators", "expected one for each row, got null");
    Generator& copy = moved.try_emplace(generator, *generator).first->second;
    noise.push_back(detail::plan_of(copy.draw(Exponential{}, weights.dtype(), {shape[1]})));
  }
  race(cpu, weights, noise, out);
  for (const auto& [generator, copy] : moved) *generator = copy;
}

void multinomial(const Cpu& cpu, const KeyBatch& keys, const ConstView& weights, const View& out) {
  detail::require_race(weights, out, false);
  const Shape& shape = weights.shape();
  const bool is_matrix = shape.size() == 2;
  if (keys.shape != (is_matrix ? Shape{shape[0]} : Shape{})) {
    detail::refuse("key", "expected one for each row of ", shape, ", got a batch of ", keys.shape);
  }
  const std::uint64_t* fields = keys.keys != nullptr ? &keys.keys->seed : nullptr;
  const Shape batch = is_matrix ? Shape{shape[0], 1} : Shape{1};
  race(cpu, weights, {detail::plan_keyed(detail::keyed_race_sampler(), shape, fields, batch).plan},
       out, detail::TieOrder::by_column);
}

}  // namespace shardrand
