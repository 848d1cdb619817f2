#pragma once

#include <cstdint>

#include "shardrand/detail/torch/discrete_rules.hpp"
#include "shardrand/detail/torch/planning.hpp"
#include "shardrand/detail/torch/real_rules.hpp"

// The rules of `torch.func._random`, whose values depend on a key and on nothing else.
namespace shardrand::detail {

inline AnySampler keyed_rule(const Uniform& uniform, DType dtype) {
  require_dtype("a key", dtype, Accepts::floating);
  const Bounds bounds = rounded_bounds(uniform, dtype);
  const int digits = facts(dtype).digits;
  return in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::KeyedUniformSampler<Real>{{},
                                             (1U << digits % 32) - 1,
                                             1 / Real(std::uint64_t{1} << digits),
                                             Real(bounds.low),
                                             Real(bounds.range)};
  });
}

inline AnySampler keyed_rule(const Normal& normal, DType dtype) {
  require_dtype("a key", dtype, Accepts::floating);
  require_moments(normal.mean, normal.std, dtype);
  return in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::KeyedNormalSampler<Real>{
        {}, Vendor::nvidia, Real(normal.mean), Real(normal.std)};
  });
}

inline void require_integer_dtype(DType dtype) {
  const Family family = facts(dtype).family;
  if (family != Family::signed_integer && family != Family::unsigned_integer) {
    refuse("dtype", "expected an integer dtype for a key's integers, got ", dtype);
  }
}

template <>
inline constexpr const char* name_of<Bits> = "Bits";

inline AnySampler keyed_rule(Bits /*bits*/, DType dtype) {
  require_integer_dtype(dtype);
  return integer_sampler(0, 0, size_of(dtype) == 8, dtype);
}

inline AnySampler keyed_rule(const RandInt& randint, DType dtype) {
  require_integer_dtype(dtype);
  if (randint.high && randint.low >= *randint.high) {
    refuse("low", "expected less than high = ", *randint.high, ", got ", randint.low);
  }
  require_integer("low", randint.low, dtype);
  if (randint.high) require_integer("high", *randint.high - 1, dtype);
  const Index largest = UINT64_MAX >> (64 - facts(dtype).digits);
  const Index last = randint.high ? static_cast<Index>(*randint.high - 1) : largest;
  const Index range = last - static_cast<Index>(randint.low) + 1;
  if (range - 1 == UINT64_MAX >> (64 - 8 * size_of(dtype))) return keyed_rule(Bits{}, dtype);
  if (size_of(dtype) == 4 && range >= 1U << 28 && (range & (range - 1)) != 0) {
    refuse("high", "expected a range below 2^28, or a power of two, for a key's ", dtype,
           ", as one word would be biased (use int64), got ", range);
  }
  return integer_sampler(randint.low, range, size_of(dtype) == 8, dtype);
}

/// Each of `keys`, or else `state`, fills one subtensor of `subtensor_size` elements.
inline PlannedOp plan_subtensors(const AnySampler& sampler, const Shape& shape,
                                 const PhiloxState& state, const KeyGrid& keys,
                                 Index subtensor_size) {
  const AnyMapping mapping =
      sampler.places() == 4 ? AnyMapping::of<KeyedMapping<4>>() : AnyMapping::of<KeyedMapping<2>>();
  const Strides strides = contiguous_strides(shape);
  return {{sampler,
           {state, mapping, any_launch_size, Split::none(subtensor_size), 0, keys},
           shape,
           strides,
           0},
          strides,
          0};
}

inline PlannedOp plan_keyed(const AnySampler& sampler, const Shape& shape, const PhiloxState& key) {
  require_drawable(sampler.dtype(), shape, contiguous_strides(shape));
  return plan_subtensors(sampler, shape, key, {}, static_cast<Index>(numel(shape)));
}

/// `fields` holds a seed and an offset for each key of the batch.
inline PlannedOp plan_keyed(const AnySampler& sampler, const Shape& shape,
                            const std::uint64_t* fields, const Shape& batch) {
  require_drawable(sampler.dtype(), shape, contiguous_strides(shape));
  bool broadcasts = batch.size() == shape.size() || batch.size() == 0;
  for (int dim = 0; broadcasts && dim < batch.size(); ++dim) {
    broadcasts = batch[dim] == 1 || batch[dim] == shape[dim];
  }
  if (!broadcasts) refuse("key", "expected a batch that broadcasts to ", shape, ", got ", batch);
  if (fields == nullptr && numel(shape) > 0) refuse("key", "expected ", batch, " keys, got null");

  KeyGrid keys{fields, shape, 0};
  Index subtensor_size = 1;
  bool trailing = true;
  for (int dim = shape.size() - 1; dim >= 0; --dim) {
    if (dim < batch.size() && batch[dim] != 1) {
      trailing = false;
    } else if (trailing) {
      subtensor_size *= static_cast<Index>(shape[dim]);
      keys.subtensors[dim] = 1;
    } else {
      keys.broadcast |= 1U << dim;
    }
  }
  return plan_subtensors(sampler, shape, {}, keys, subtensor_size);
}

}  // namespace shardrand::detail
