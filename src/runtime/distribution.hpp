#pragma once

#include <cstdint>

#include "shardrand/generator.hpp"
#include "shardrand/host.hpp"
#include "shardrand/keys.hpp"

namespace shardrand::runtime {

/// One of the library's distribution structs, chosen at run time.
class Distribution {
 public:
  virtual ~Distribution() = default;

  virtual Draw draw(Generator& generator, DType dtype, const Shape& shape,
                    const Strides& strides) const = 0;
  virtual Draw draw(Generator& generator, DType dtype, const Shard& owner, Seeding seeding,
                    const Strides& strides) const = 0;
  /// A batch of shape () is one key, which the draw copies. It points into any other batch.
  [[nodiscard]] virtual Draw draw(const KeyBatch& batch, DType dtype, const Shape& shape) const = 0;
  virtual HostDraw draw(HostGenerator& generator, DType dtype, const Shape& shape,
                        const Strides& strides) const = 0;
  virtual void fill(const Cpu& cpu, HostGenerator& generator, const View& out) const = 0;
};

/// What a distribution's words may come from.
enum class WordSource : std::uint8_t { generator, generator_or_key, key };

template <class Struct, WordSource source>
class DistributionOf final : public Distribution {
 public:
  explicit DistributionOf(const Struct& distribution) : distribution_(distribution) {}

  Draw draw(Generator& generator, DType dtype, const Shape& shape,
            const Strides& strides) const override {
    return draw_from(generator, dtype, shape, strides);
  }

  Draw draw(Generator& generator, DType dtype, const Shard& owner, Seeding seeding,
            const Strides& strides) const override {
    return draw_from(generator, dtype, owner, seeding, strides);
  }

  [[nodiscard]] Draw draw(const KeyBatch& batch, DType dtype, const Shape& shape) const override {
    if constexpr (source == WordSource::generator) {
      detail::refuse("key", "expected a generator for this distribution, got a key");
    } else if (batch.shape.size() == 0) {
      return shardrand::draw(*batch.keys, distribution_, dtype, shape);
    } else {
      return shardrand::draw(batch, distribution_, dtype, shape);
    }
  }

  HostDraw draw(HostGenerator& generator, DType dtype, const Shape& shape,
                const Strides& strides) const override {
    return generator.draw(distribution_, dtype, shape, strides);
  }

  void fill(const Cpu& cpu, HostGenerator& generator, const View& out) const override {
    shardrand::fill(cpu, generator, distribution_, out);
  }

 private:
  template <class... Arguments>
  Draw draw_from(Generator& generator, const Arguments&... arguments) const {
    if constexpr (source == WordSource::key) {
      detail::refuse("key", "expected one for this distribution, got a generator");
    } else {
      return generator.draw(distribution_, arguments...);
    }
  }

  Struct distribution_;
};

}  // namespace shardrand::runtime
