#include "files.hpp"

#include <memory>

#include "bindings.hpp"
#include "identify/identify.hpp"
#include "identify/wording.hpp"
#include "interrupts.hpp"
#include "io/placements.hpp"
#include "io/state_input.hpp"
#include "io/tensor_input.hpp"

namespace shardrand::python {
namespace {

namespace id = shardrand::identify;

using Ends = std::optional<std::pair<std::uint64_t, std::uint64_t>>;
/// Mesh, placements, global shape and rank.
using Sharding = std::tuple<Sizes, std::string, std::optional<Sizes>, std::optional<std::int64_t>>;

std::string path_of(const nb::bytes& path) { return {path.c_str(), path.size()}; }

/// Takes what shardrand._stored.describe returns.
io::StoredTensor stored_tensor(nb::handle description) {
  const auto address = nb::cast<std::uintptr_t>(description.attr("address"));
  const auto owner = std::make_shared<nb::object>(nb::borrow(description));
  return io::tensor_in_memory(nb::cast<DType>(description.attr("dtype")),
                              nb::cast<Sizes>(description.attr("shape")),
                              nb::cast<Sizes>(description.attr("byte_strides")),
                              {owner, detail::bit_cast<const void*>(address)});
}

nb::bytes read_state(const nb::bytes& path, const std::optional<std::string>& name,
                     std::optional<std::int64_t> device) {
  const io::Entries entries = io::read_entries("state", path_of(path), read_archive);
  return bytes_of(io::choose_state(entries, {name, device}));
}

nb::bytes read_host_state(const nb::bytes& path, const std::optional<std::string>& name) {
  const io::Entries entries = io::read_entries("state", path_of(path), read_archive);
  return bytes_of(io::choose_host_state(entries, {name}));
}

std::string identify(nb::handle source, const std::optional<std::string>& name, const Ends& seeds,
                     const Ends& offsets, const std::optional<std::string>& gpu,
                     std::optional<HostCpu> host, const std::optional<Sharding>& sharding,
                     int threads) {
  id::Request request;
  if (seeds) request.seeds = {seeds->first, seeds->second};
  if (offsets) request.offsets = {offsets->first, offsets->second};
  if (gpu) request.gpu = Gpu::named(*gpu);
  request.host = host;
  if (sharding) {
    const auto& [mesh, placements, shape, rank] = *sharding;
    request.sharding = {Mesh(mesh), io::parse_placements("placements", placements),
                        shape ? std::optional<Shape>(*shape) : std::nullopt, rank};
  }
  request.threads = threads;
  request.progress = [](std::string_view /*stage*/, double /*fraction*/) { check_signals(); };
  const io::StoredTensor tensor =
      nb::isinstance<nb::bytes>(source)
          ? io::open_tensor(path_of(nb::borrow<nb::bytes>(source)), {name}, read_archive)
          : stored_tensor(source);
  const nb::gil_scoped_release released;
  return json_of(id::identify(tensor, request), request);
}

}  // namespace

io::Entries read_archive(std::string_view subject, const std::string& path) try {
  const nb::object read = nb::module_::import_("shardrand._stored").attr("archive_entries");
  io::Entries entries;
  for (const nb::handle item : read(nb::bytes(path.data(), path.size()))) {
    io::Entry& entry = entries.emplace_back();
    entry.name = nb::cast<std::string>(item[0]);
    if (nb::isinstance<nb::str>(item[1])) {
      entry.unreadable = nb::cast<std::string>(item[1]);
    } else {
      entry.tensor = stored_tensor(item[1]);
    }
  }
  return entries;
} catch (const nb::python_error& error) {
  if (!error.matches(PyExc_ValueError)) throw;
  detail::refuse(subject, nb::str(error.value()).c_str());
}

void bind_files(nb::module_& module) {
  module.def("read_state", &read_state);
  module.def("read_host_state", &read_host_state);
  module.def("identify", &identify);
}

}  // namespace shardrand::python
