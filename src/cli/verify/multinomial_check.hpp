#pragma once

#include <memory>
#include <string>
#include <vector>

#include "verify/output.hpp"

namespace shardrand::cli {

/// `source(pairs, rows)` makes what `multinomial` takes from a seed and an offset for each row.
template <class Source>
void require_the_cpus_samples(instruments::Device& device, DType dtype, std::int64_t count,
                              const Source& source) {
  constexpr std::int64_t rows = 9;
  constexpr std::int64_t columns = 50'257;
  std::vector<std::uint64_t> words(2 * rows);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = (i << 59) + (1ULL << 34) - 4;
  const Draw draw = shardrand::draw(Key{1}, Uniform{}, dtype, {rows, columns});
  const Bytes weights = reference_for(device, draw);
  const auto copied = [&](const auto& host) {
    std::shared_ptr<void> memory = device.allocate(host.size() * sizeof host[0]);
    device.write(memory.get(), host.data(), host.size() * sizeof host[0]);
    return memory;
  };
  const auto sample = [&](const auto& backend, void* pairs, const void* matrix, void* out) {
    multinomial(backend, source(static_cast<std::uint64_t*>(pairs), rows),
                {matrix, dtype, draw.shape(), draw.strides()}, {out, DType::int64, {rows, count}});
  };

  std::vector<std::int64_t> samples(static_cast<std::size_t>(rows * count));
  std::vector<std::int64_t> expected = samples;
  const std::shared_ptr<void> memory[] = {copied(words), copied(weights), copied(samples)};
  sample(device.backend(), memory[0].get(), memory[1].get(), memory[2].get());
  device.read(samples.data(), memory[2].get(), samples.size() * sizeof samples[0]);
  sample(Cpu{}, words.data(), weights.data(), expected.data());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i] == expected[i]) continue;
    fail("with {} of each row of {}, sample {} is {}, not {}", count, to_string(dtype), i,
         samples[i], expected[i]);
  }
}

inline std::string check_gpu_multinomial(instruments::Device& device) {
  const auto states_under = [](Torch release) {
    return [release](std::uint64_t* pairs, std::int64_t rows) {
      return StateBatch{
          {Gpu::named("nvidia:2:512"), release}, {pairs, {rows}, {2}}, {pairs + 1, {rows}, {2}}};
    };
  };
  require_the_cpus_samples(device, DType::float32, 1, states_under(Torch(2, 14)));
  require_the_cpus_samples(device, DType::bfloat16, 32, states_under(Torch(2, 16)));
  require_the_cpus_samples(device, DType::float64, 100, states_under(Torch(2, 14)));
  require_the_cpus_samples(device, DType::float64, 5, [](std::uint64_t* pairs, std::int64_t rows) {
    return KeyBatch{reinterpret_cast<const Key*>(pairs), {rows}};
  });
  return "the samples of 4 batches equal the CPU back end's";
}

}  // namespace shardrand::cli
