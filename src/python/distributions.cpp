// The rows of the tables of distributions.
#include "bindings.hpp"
#include "runtime/distribution_table.hpp"

namespace shardrand::python {
namespace {

using runtime::Distribution;

nb::dict defaults_of(const runtime::DistributionRow& row) {
  nb::dict defaults;
  for (const runtime::Parameter& parameter : row.parameters) {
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
  const runtime::DistributionRow& row = runtime::distribution_named(name);
  std::vector<runtime::Argument> arguments;
  for (const runtime::Parameter& parameter : row.parameters) {
    const auto read = [&](auto kind) -> runtime::Argument {
      const nb::object value = attributes.attr(parameter.name);
      if constexpr (std::is_same_v<decltype(kind), AttentionKernel>) {
        return runtime::parse_attention_kernel(parameter.name, nb::cast<std::string_view>(value));
      } else {
        return nb::cast<decltype(kind)>(value);
      }
    };
    arguments.push_back(std::visit(read, parameter.default_value));
  }
  return row.make(arguments);
}

}  // namespace

void bind_distributions(nb::module_& module) {
  const nb::class_<Distribution> opaque(module, "Distribution");
  module.def("make_distribution", &make_distribution);
  nb::dict defaults;
  nb::list keyed;
  for (const runtime::DistributionRow& row : runtime::distribution_table()) {
    defaults[nb::cast(row.name)] = defaults_of(row);
    if (row.takes_keys()) keyed.append(row.name);
  }
  for (const runtime::DistributionRow& row : runtime::tensor_op_table()) {
    defaults[nb::cast(row.name)] = defaults_of(row);
  }
  module.attr("distribution_defaults") = defaults;
  module.attr("keyed_distributions") = keyed;
}

}  // namespace shardrand::python
