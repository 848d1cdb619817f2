// The CPU's generator and its draws, under the names that the GPU's have.
#include "shardrand/host.hpp"

#include "bindings.hpp"
#include "draws.hpp"
#include "runtime/exactness.hpp"
#include "target.hpp"

namespace shardrand::python {
namespace {

using runtime::Distribution;

const View& host_view(const Target& target) {
  if (target.vendor) {
    detail::refuse("out", "expected CPU memory for the CPU's generator, got a GPU's");
  }
  return target.view;
}

void bind_host_draw(nb::module_& module) {
  bind_draw<HostDraw>(module, "HostDraw")
      .def_prop_ro("tolerance", [](const HostDraw& self) { return runtime::tolerance_of(self); })
      .def("squeezed", &detail::host::DrawAccess::squeezed)
      .def(
          "fill",
          [](const HostDraw& self, const Target& target, int threads) {
            const View& out = host_view(target);
            run_interruptibly(self.numel(), [&] { shardrand::fill(Cpu{threads}, self, out); });
          },
          WithoutGil());
}

void fill_in_place(HostGenerator& generator, const Distribution& distribution, const View& out,
                   int threads) {
  run_interruptibly(numel(out.shape()), [&] { distribution.fill(Cpu{threads}, generator, out); });
}

nb::tuple sample(HostGenerator generator, const Distribution& distribution, DType dtype,
                 const nb::tuple& sizes, const nb::callable& allocate) {
  const Shape shape = nb::cast<Sizes>(sizes);
  // Bad arguments are refused before any memory is asked for.
  HostGenerator unused = generator;
  distribution.draw(unused, dtype, {0}, {1});
  numel(shape);
  const nb::object array = allocate(sizes);
  const View out(data_of_new(array), dtype, shape);
  {
    const nb::gil_scoped_release released;
    fill_in_place(generator, distribution, out, 0);
  }
  return nb::make_tuple(array, generator);
}

}  // namespace

void bind_host(nb::module_& module) {
  bind_host_draw(module);
  nb::enum_<HostCpu>(module, "HostCpu").value("x86", HostCpu::x86).value("arm", HostCpu::arm);
  nb::class_<HostGenerator>(module, "HostGenerator")
      .def("__init__",
           [](HostGenerator* self, HostCpu cpu, std::string_view torch, std::uint64_t seed) {
             new (self) HostGenerator({cpu, Torch::named(torch)}, seed);
           })
      .def("copy", [](const HostGenerator& self) { return self; })
      .def_prop_ro("cpu", [](const HostGenerator& self) { return to_string(self.profile().cpu); })
      .def_prop_ro("torch",
                   [](const HostGenerator& self) { return to_string(self.profile().torch); })
      .def_prop_rw(
          "seed", [](const HostGenerator& self) { return self.state().seed(); },
          &HostGenerator::manual_seed)
      .def_prop_rw(
          "state", [](const HostGenerator& self) { return bytes_of(self.state()); },
          [](HostGenerator& self, const nb::bytes& bytes) {
            self.set_state(HostState::from_bytes(bytes.data(), bytes.size()));
          })
      .def("draw",
           [](HostGenerator& self, const Distribution& distribution, DType dtype,
              const Sizes& shape, const std::optional<Sizes>& given) {
             return distribution.draw(self, dtype, shape, strides_or_contiguous(given, shape));
           })
      .def("draw_shard",
           [](HostGenerator& self, const Distribution& distribution, DType dtype,
              const Shard& owner, Seeding seeding, const std::optional<Sizes>& given) {
             if (seeding != Seeding::single_device) {
               detail::refuse("seeding",
                              "expected single-device for the CPU's generator, got dtensor");
             }
             const Shape& shape = owner.global_shape();
             return distribution.draw(self, dtype, shape, strides_or_contiguous(given, shape))
                 .shard(owner);
           })
      .def(
          "fill",
          [](HostGenerator& self, const Distribution& distribution, const Target& target,
             int threads) { fill_in_place(self, distribution, host_view(target), threads); },
          WithoutGil())
      .def("sample", &sample)
      .def(
          "randperm",
          [](HostGenerator& self, const Target& target, int threads) {
            const View& out = host_view(target);
            run_interruptibly(numel(out.shape()), [&] { randperm(Cpu{threads}, self, out); });
          },
          WithoutGil());
}

}  // namespace shardrand::python
