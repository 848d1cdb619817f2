// Dtypes, GPUs and profiles.
#include "bindings.hpp"
#include "io/dtypes.hpp"
#include "runtime/exactness.hpp"

namespace shardrand::python {
namespace {

template <class Enum>
void bind_enum(nb::module_& module, const char* name, Enum last) {
  nb::enum_<Enum> bound(module, name);
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    const auto value = static_cast<Enum>(number);
    bound.value(to_string(value).c_str(), value);
  }
}

}  // namespace

void bind_profiles(nb::module_& module) {
  bind_enum(module, "DType", std::rbegin(io::dtype_table)->dtype);
  bind_enum(module, "Vendor", Vendor::amd);
  bind_enum(module, "Math", Math::portable);
  module.def("parse_dtype", [](std::string_view text) { return io::parse_dtype("dtype", text); });
  module.def("numpy_has", [](DType dtype) { return !io::row_of(dtype).npy.empty(); });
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
                   [](const Profile& self) { return runtime::inferred_sizes(self.gpu); })
      .def_prop_ro("torch", [](const Profile& self) { return to_string(self.torch); })
      .def_prop_ro("math", [](const Profile& self) { return to_string(self.math); });
}

}  // namespace shardrand::python
