// Draws, and the generators and keys that make them.
#include "draws.hpp"

#include "runtime/exactness.hpp"
#include "target.hpp"

namespace shardrand::python {
namespace {

using runtime::Distribution;

/// A new array of the next op's values, and the generator after it. `allocate(shape)` gives a
/// row-major array of the dtype.
nb::tuple sample(Generator generator, const Distribution& distribution, DType dtype,
                 const nb::tuple& sizes, const nb::callable& allocate) {
  const Shape shape = nb::cast<Sizes>(sizes);
  const Draw draw = distribution.draw(generator, dtype, shape, contiguous_strides(shape));
  const nb::object array = allocate(sizes);
  void* const data = data_of_new(array);
  {
    const nb::gil_scoped_release released;
    run_interruptibly(draw.numel(), [&] { shardrand::fill(Cpu{}, draw, {data, dtype, shape}); });
  }
  return nb::make_tuple(array, generator);
}

/// Fills memory of the draw's dtype and shape, from a seed and an offset that lie on its device. It
/// takes bare addresses, since a small op would otherwise spend its time on describing them.
void fill_at_state(const Draw& draw, std::uintptr_t out, const Sizes& strides, std::uintptr_t seed,
                   std::uintptr_t offset, std::optional<Vendor> vendor, int device, int threads,
                   std::uintptr_t stream) {
  const auto word_at = [](std::uintptr_t address) {
    const auto* word = detail::bit_cast<const std::uint64_t*>(address);
    detail::require_memory(word, DType::int64, {});
    return word;
  };
  const detail::Plan plan =
      detail::with_state_tensors(detail::plan_of(draw), word_at(seed), word_at(offset));
  const Target target{
      {detail::bit_cast<void*>(out), draw.dtype(), draw.shape(), strides}, vendor, device, {}};
  run_on(target, {}, threads, stream,
         [&](const runtime::Backend& backend) { run(backend, plan, {}, target.view); });
}

/// It differs between two releases' draws of one op if their values or increments do.
nb::tuple rules_of(const Draw& draw) {
  const detail::Plan& plan = detail::plan_of(draw);
  return nb::make_tuple(plan.sampler().kind(), plan.sections().mapping.kind(), draw.increment());
}

/// The batch stays where it is, even if it is one key.
Draw draw_from_gpu_keys(const Input& keys, const Distribution& distribution, DType dtype,
                        const Sizes& shape) {
  const KeyBatch batch = key_batch(keys);
  if (batch.shape.size() > 0) return distribution.draw(batch, dtype, shape);
  if (!shape.empty()) return distribution.draw({batch.keys, Sizes(shape.size(), 1)}, dtype, shape);
  return detail::squeezed(distribution.draw({batch.keys, {1}}, dtype, {1}), 0);
}

}  // namespace

void bind_draws(nb::module_& module) {
  bind_draw<Draw>(module, "Draw")
      .def_prop_ro(
          "depends_on_gpu_size",
          [](const Draw& self) { return runtime::depends_on_gpu_size(detail::plan_of(self)); })
      .def(
          "tolerance",
          [](const Draw& self, const std::optional<Profile>& profile) {
            // A key's values are the same under every profile.
            return runtime::tolerance_of(self, profile.value_or(runtime::smallest_gpu()));
          },
          nb::arg().none())
      .def_prop_ro("rules", &rules_of)
      .def("fill_at_state", &fill_at_state, WithoutGil())
      .def("squeezed", &detail::squeezed)
      .def("fill", &python::fill, nb::arg(), nb::arg(), nb::arg(), nb::arg() = nb::tuple(),
           WithoutGil());
  module.def("fill_list", &fill_list, WithoutGil());
  module.def("is_dense", [](const Sizes& shape, const Sizes& strides) {
    if (shape.size() != strides.size()) {
      detail::refuse("strides", "expected one for each dim of ", Shape(shape), ", got ",
                     Strides(strides));
    }
    return detail::is_dense(shape, strides);
  });
}

void bind_generator(nb::module_& module) {
  nb::class_<Generator>(module, "Generator")
      .def(nb::init<const Profile&, std::uint64_t>())
      .def("copy", [](const Generator& self) { return self; })
      .def_prop_ro("profile", &Generator::profile)
      .def_prop_rw(
          "seed", [](const Generator& self) { return self.state().seed; }, &Generator::manual_seed)
      .def_prop_rw("offset", &Generator::offset, &Generator::set_offset)
      .def_prop_rw(
          "state", [](const Generator& self) { return bytes_of(self.state()); },
          [](Generator& self, const nb::bytes& bytes) {
            self.set_state(State::from_bytes(bytes.data(), bytes.size()));
          })
      .def("draw",
           [](Generator& self, const Distribution& distribution, DType dtype, const Sizes& shape,
              const std::optional<Sizes>& given) {
             return distribution.draw(self, dtype, shape, strides_or_contiguous(given, shape));
           })
      .def("sample", &sample)
      .def("draw_shard",
           [](Generator& self, const Distribution& distribution, DType dtype, const Shard& owner,
              Seeding seeding, const std::optional<Sizes>& given) {
             const Strides strides = strides_or_contiguous(given, owner.global_shape());
             return distribution.draw(self, dtype, owner, seeding, strides);
           })
      .def(
          "randperm",
          [](Generator& self, const Target& host, int threads) {
            randperm_interruptibly(Cpu{threads}, self, host.view);
          },
          WithoutGil())
      .def("skip_randperm", nb::overload_cast<Generator&, DType, std::int64_t>(&skip_randperm));
}

void bind_keys(nb::module_& module) {
  using Rows = nb::ndarray<std::uint64_t, nb::shape<-1, 2>, nb::c_contig>;
  using ConstRows = nb::ndarray<const std::uint64_t, nb::shape<-1, 2>, nb::c_contig>;
  // `out` gets all the keys with `data` folded in, then with the next number, and so on.
  module.def("fold_in", [](const ConstRows& keys, std::uint64_t data, const Rows& out) {
    for (std::size_t row = 0, key = 0; row < out.shape(0); ++row) {
      if (row % (1 << 20) == 0) check_signals();
      reinterpret_cast<Key*>(out.data())[row] = fold_in(Key{keys(key, 0), keys(key, 1)}, data);
      if (++key == keys.shape(0)) key = 0, ++data;
    }
  });
  // The draw of a batch points into `words`.
  module.def("draw_keyed", [](const nb::bytes& words, const Sizes& batch,
                              const Distribution& distribution, DType dtype, const Sizes& shape) {
    if (words.size() / sizeof(Key) != static_cast<std::size_t>(numel(batch))) {
      detail::refuse("keys", "expected a batch of ", Shape(batch), ", got ", words.size(),
                     " bytes");
    }
    return distribution.draw({static_cast<const Key*>(words.data()), batch}, dtype, shape);
  });
  module.def("draw_from_gpu_keys", &draw_from_gpu_keys);
}

}  // namespace shardrand::python
