// Shards, and the search for overlapping streams.
#include "bindings.hpp"
#include "interrupts.hpp"
#include "io/placements.hpp"
#include "shardrand/overlap.hpp"

namespace shardrand::python {
namespace {

std::vector<Placement> placements_in(std::string_view text) {
  return io::parse_placements("placements", text);
}

}  // namespace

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

}  // namespace shardrand::python
