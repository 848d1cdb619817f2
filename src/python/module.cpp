// shardrand._core: the library as it is, for the Python layer to dress.
#include "bindings.hpp"
#include "cli.hpp"
#include "files.hpp"
#include "runtime/gpu_runtime.hpp"

namespace shardrand::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool is_argument = error.kind() == Error::Kind::argument;
    PyErr_SetString(is_argument ? PyExc_ValueError : PyExc_RuntimeError, error.what());
  }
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
  bind_memory(module);
  bind_draws(module);
  bind_generator(module);
  bind_host(module);
  bind_keys(module);
  bind_tensor_ops(module);
  bind_triton(module);
  module.def("stand_in_for_cuda", &shardrand::runtime::stand_in_for_cuda, nb::arg().none());
  module.def("run_command", &run_command);
}
