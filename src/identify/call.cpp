#include "identify/call.hpp"

#include "shardrand/generator.hpp"

namespace shardrand::identify {

Draw draw_of(const Call& call) {
  Generator generator(call.gpu, call.state);
  const auto draw = [&](const auto& distribution) {
    const auto& [shape, strides, part] = call.layout;
    return part ? generator.draw(distribution, call.dtype, part->owner, part->seeding, strides)
                : generator.draw(distribution, call.dtype, shape, strides);
  };
  const auto [first, second] = call.parameters;
  return call.function == Function::rand ? draw(Uniform{first, second})
                                         : draw(Normal{first, second});
}

HostDraw host_draw_of(const Call& call) {
  HostGenerator generator(*call.host, call.state.seed);
  generator.discard(call.state.offset);
  const auto draw = [&](const auto& distribution) {
    return detail::host::DrawAccess::whole(distribution, call.dtype, call.layout.shape,
                                           call.layout.strides, *call.host, generator.state());
  };
  const auto [first, second] = call.parameters;
  return call.function == Function::rand ? draw(Uniform{first, second})
                                         : draw(Normal{first, second});
}

}  // namespace shardrand::identify
