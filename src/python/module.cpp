// shardrand._core: the library as it is, for the Python layer to dress. _core.pyi has its types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <exception>
#include <iterator>
#include <memory>
#include <new>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "bindings.hpp"
#include "cli.hpp"
#include "files.hpp"
#include "frontend/distribution_table.hpp"
#include "frontend/dtypes.hpp"
#include "frontend/exactness.hpp"
#include "frontend/placements.hpp"
#include "interrupts.hpp"
#include "shardrand/shardrand.hpp"
#include "target.hpp"

namespace nb = nanobind;

namespace shardrand::python {
namespace {

using Sizes = std::vector<std::int64_t>;
using frontend::Distribution;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

nb::tuple tuple_of(const Dims& dims) {
  return nb::tuple(nb::cast(Sizes(dims.begin(), dims.end())));
}

std::vector<Placement> placements_in(std::string_view text) {
  return frontend::parse_placements("placements", text);
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool is_argument = error.kind() == Error::Kind::argument;
    PyErr_SetString(is_argument ? PyExc_ValueError : PyExc_RuntimeError, error.what());
  }
}

template <class Enum>
void bind_enum(nb::module_& module, const char* name, Enum last) {
  nb::enum_<Enum> bound(module, name);
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    const auto value = static_cast<Enum>(number);
    bound.value(to_string(value).c_str(), value);
  }
}

void bind_profiles(nb::module_& module) {
  bind_enum(module, "DType", std::rbegin(frontend::dtype_table)->dtype);
  bind_enum(module, "Vendor", Vendor::amd);
  bind_enum(module, "Math", Math::portable);
  module.def("parse_dtype",
             [](std::string_view text) { return frontend::parse_dtype("dtype", text); });
  module.def("numpy_has", [](DType dtype) { return !frontend::row_of(dtype).npy.empty(); });
  module.def("gpu_names", &Gpu::names);
  nb::class_<Profile>(module, "Profile")
      .def("__init__",
           [](Profile* self, std::string_view gpu, std::string_view torch, Math math) {
             new (self) Profile(Gpu::named(gpu), Torch::named(torch), math);
           })
      .def_prop_ro("gpu", [](const Profile& self) { return to_string(self.gpu); })
      .def_prop_ro("catalog_name",
                   [](const Profile& self) {
                     const detail::KnownGpu* row = detail::GpuAccess::catalog_row(self.gpu);
                     return row != nullptr ? std::optional(row->name) : std::nullopt;
                   })
      .def_prop_ro("inferred",
                   [](const Profile& self) { return frontend::inferred_sizes(self.gpu); })
      .def_prop_ro("torch", [](const Profile& self) { return to_string(self.torch); })
      .def_prop_ro("math", [](const Profile& self) { return to_string(self.math); });
}

nb::dict defaults_of(const frontend::DistributionRow& row) {
  nb::dict defaults;
  for (const frontend::Parameter& parameter : row.parameters) {
    const auto cast = [](auto value) -> nb::object {
      if constexpr (std::is_same_v<decltype(value), AttentionKernel>) {
        return nb::str("");  // it is a name in Python, and has no default
      } else {
        return nb::cast(value);
      }
    };
    defaults[parameter.name] = std::visit(cast, parameter.default_value);
  }
  return defaults;
}

/// Reads each parameter from the attribute of that name.
std::unique_ptr<Distribution> make_distribution(std::string_view name, nb::handle attributes) {
  const frontend::DistributionRow& row = frontend::distribution_named(name);
  std::vector<frontend::Argument> arguments;
  for (const frontend::Parameter& parameter : row.parameters) {
    const auto read = [&](auto kind) -> frontend::Argument {
      const nb::object value = attributes.attr(parameter.name);
      if constexpr (std::is_same_v<decltype(kind), AttentionKernel>) {
        return frontend::parse_attention_kernel(parameter.name, nb::cast<std::string_view>(value));
      } else {
        return nb::cast<decltype(kind)>(value);
      }
    };
    arguments.push_back(std::visit(read, parameter.default_value));
  }
  return row.make(arguments);
}

void bind_distributions(nb::module_& module) {
  const nb::class_<Distribution> opaque(module, "Distribution");
  module.def("make_distribution", &make_distribution);
  nb::dict defaults;
  nb::list keyed;
  for (const frontend::DistributionRow& row : frontend::distribution_table()) {
    defaults[nb::cast(row.name)] = defaults_of(row);
    if (row.takes_keys()) keyed.append(row.name);
  }
  module.attr("distribution_defaults") = defaults;
  module.attr("keyed_distributions") = keyed;
}

void bind_shards(nb::module_& module) {
  nb::enum_<Seeding>(module, "Seeding")
      .value("dtensor", Seeding::dtensor)
      .value("single-device", Seeding::single_device);
  module.def("placement_names", [](std::string_view text) {
    nb::list names;
    for (const Placement& placement : placements_in(text)) names.append(to_string(placement));
    return nb::tuple(names);
  });

  nb::class_<Shard>(module, "Shard")
      .def("__init__",
           [](Shard* self, const Sizes& shape, const Sizes& mesh, std::string_view placements,
              std::int64_t rank) {
             new (self) Shard(shape, Mesh(mesh), placements_in(placements), rank);
           })
      .def_prop_ro("local_shape", [](const Shard& self) { return tuple_of(self.local_shape()); })
      .def_prop_ro("global_offset",
                   [](const Shard& self) { return tuple_of(self.global_offset()); })
      .def_prop_ro("start_increment", &Shard::start_increment)
      .def_prop_ro("end_increment", &Shard::end_increment);

  module.def("find_overlaps", [](const Profile& profile, DType dtype, const Sizes& shape,
                                 const Sizes& mesh, std::string_view placements) {
    const auto overlaps = [&, all = placements_in(placements)] {
      const nb::gil_scoped_release released;
      return wait_interruptibly(
          [=] { return find_overlaps(profile, dtype, shape, Mesh(mesh), all); });
    }();
    nb::list rows;
    for (const auto& [rank, same_op, later] : overlaps) {
      rows.append(later ? nb::make_tuple(rank, same_op, later->rank, later->ops_later)
                        : nb::make_tuple(rank, same_op, nb::none(), nb::none()));
    }
    return rows;
  });
}

template <class Memory>
void bind_memory(nb::module_& module, const char* name) {
  nb::class_<Memory>(module, name)
      .def("__init__",
           [](Memory* self, std::uintptr_t address, DType dtype, const Sizes& shape,
              const Sizes& strides, std::optional<Vendor> vendor, int device) {
             new (self) Memory{
                 {detail::bit_cast<void*>(address), dtype, shape, strides}, vendor, device, {}};
           })
      .def_prop_ro("dtype", [](const Memory& self) { return self.view.dtype(); })
      .def_prop_ro("shape", [](const Memory& self) { return tuple_of(self.view.shape()); })
      .def_prop_ro("strides", [](const Memory& self) { return tuple_of(self.view.strides()); })
      .def_ro("device", &Memory::device)
      .def_prop_ro("on_host", [](const Memory& self) { return !self.vendor; });
}

void bind_draws(nb::module_& module) {
  bind_memory<Target>(module, "Target");
  bind_memory<Input>(module, "Input");
  module.def("borrow", &borrow, nb::arg().none(), nb::arg());
  module.def("borrow_input", &borrow_input);

  nb::class_<Draw>(module, "Draw")
      .def_prop_ro("dtype", &Draw::dtype)
      .def_prop_ro("shape", [](const Draw& self) { return tuple_of(self.shape()); })
      .def_prop_ro("strides", [](const Draw& self) { return tuple_of(self.strides()); })
      .def_prop_ro("increment", &Draw::increment)
      .def_prop_ro(
          "depends_on_gpu_size",
          [](const Draw& self) { return frontend::depends_on_gpu_size(detail::plan_of(self)); })
      .def(
          "tolerance",
          [](const Draw& self, const std::optional<Profile>& profile) {
            // A key's values are the same under every profile.
            return frontend::tolerance_of(self, profile.value_or(frontend::smallest_gpu()));
          },
          nb::arg().none())
      .def("shard", &Draw::shard)
      .def("squeezed", &detail::squeezed)
      .def("slice",
           [](const Draw& self,
              const std::vector<std::tuple<std::int64_t, std::int64_t, std::int64_t>>& bounds) {
             std::vector<Range> ranges;
             ranges.reserve(bounds.size());
             for (const auto& [start, stop, step] : bounds) ranges.push_back({start, stop, step});
             return self.slice(ranges);
           })
      .def("fill", &python::fill, WithoutGil());
}

/// A new array of the next op's values, and the generator after it. `allocate(shape)` gives a
/// row-major array of the dtype.
nb::tuple sample(Generator generator, const Distribution& distribution, DType dtype,
                 const nb::tuple& sizes, const nb::callable& allocate) {
  const Shape shape = nb::cast<Sizes>(sizes);
  const Draw draw = distribution.draw(generator, dtype, shape, contiguous_strides(shape));
  const nb::object array = allocate(sizes);
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  void* const data = buffer.buf;
  PyBuffer_Release(&buffer);  // nothing else has the array yet
  {
    const nb::gil_scoped_release released;
    fill_interruptibly(Cpu{}, draw, {data, dtype, shape});
  }
  return nb::make_tuple(array, generator);
}

void bind_generator(nb::module_& module) {
  const auto strides_or_contiguous = [](const std::optional<Sizes>& strides, const Shape& shape) {
    return strides ? Strides(*strides) : contiguous_strides(shape);
  };
  nb::class_<Generator>(module, "Generator")
      .def(nb::init<const Profile&, std::uint64_t>())
      .def("copy", [](const Generator& self) { return self; })
      .def_prop_ro("profile", &Generator::profile)
      .def_prop_rw(
          "seed", [](const Generator& self) { return self.state().seed; }, &Generator::manual_seed)
      .def_prop_rw("offset", &Generator::offset, &Generator::set_offset)
      .def_prop_rw(
          "state",
          [](const Generator& self) {
            const auto bytes = self.state().to_bytes();
            return nb::bytes(bytes.data(), bytes.size());
          },
          [](Generator& self, const nb::bytes& bytes) {
            self.set_state(State::from_bytes(bytes.data(), bytes.size()));
          })
      .def("draw",
           [=](Generator& self, const Distribution& distribution, DType dtype, const Sizes& shape,
               const std::optional<Sizes>& given) {
             return distribution.draw(self, dtype, shape, strides_or_contiguous(given, shape));
           })
      .def("sample", &sample)
      .def("draw_shard",
           [=](Generator& self, const Distribution& distribution, DType dtype, const Shard& owner,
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
      .def("skip_randperm", &skip_randperm);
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
}

int run_command(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> argv;
  argv.reserve(arguments.size());
  for (const nb::bytes& argument : arguments) argv.push_back(argument.c_str());
  return cli::run(static_cast<int>(argv.size()), argv.data(), read_archive);
}

}  // namespace
}  // namespace shardrand::python

NB_MODULE(_core, module) {
  using namespace shardrand::python;
  nb::set_leak_warnings(false);  // they would blame us for whatever a program holds at exit
  nb::register_exception_translator(translate_error);
  module.attr("version") = SHARDRAND_RELEASE;
  module.attr("max_dims") = shardrand::max_dims;
  bind_files(module);
  bind_profiles(module);
  bind_distributions(module);
  bind_shards(module);
  bind_draws(module);
  bind_generator(module);
  bind_keys(module);
  bind_tensor_ops(module);
  bind_triton(module);
  module.def("run_command", &run_command);
}
