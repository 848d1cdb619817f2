#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/report.hpp"
#include "drawing.hpp"
#include "instruments/device.hpp"

namespace shardrand::cli {

struct Entry {
  std::string name;
  instruments::Work work;
};

/// Each call makes a new draw, as a program would, and fills it.
inline instruments::Work filling(instruments::Device& device, const Drawing& drawing, void* out) {
  return [&device, drawing, out, generator = drawing.generator()]() mutable {
    const Draw draw = drawing.next(generator);
    shardrand::fill(device.backend(), draw, dense_view(out, draw));
  };
}

/// Each replay gives the next values. Null if the device has no graphs.
inline instruments::Work replaying(instruments::Device& device, const Drawing& drawing, void* out) {
  const instruments::DeviceState state(device, drawing.generator().state());
  Generator generator(drawing.generator().profile(), state.tensors());
  const instruments::Work replay = device.capture([&] {
    const Draw draw = drawing.next(generator);
    shardrand::fill(device.backend(), draw, dense_view(out, draw));
    if (!drawing.is_keyed()) advance(device.backend(), state.tensors(), generator.offset());
  });
  if (!replay) return nullptr;
  return [replay, kept_alive = state] { replay(); };
}

/// Ours first, and then all that can write as many elements of the same kind to `out`.
inline std::vector<Entry> entries_for(instruments::Device& device,
                                      const std::vector<instruments::Peer>& peers,
                                      const Drawing& drawing, void* out) {
  const Draw draw = drawing.first();
  std::vector<Entry> entries{
      {"shardrand", filling(device, drawing, out)},
      {"memset", [&device, out, size = bytes_of(draw)] { device.set_bytes(out, 0x5A, size); }}};
  const auto add = [&](std::string_view name, const instruments::Work& work) {
    if (work) entries.push_back({std::string(name), work});
  };
  add(graph_name, replaying(device, drawing, out));

  const std::string_view sampler = drawing.row().command;
  if (sampler != "rand" && sampler != "randn") return entries;
  const instruments::PeerFill fill{sampler == "randn", detail::facts(draw.dtype()).part, out,
                                   draw.numel() * detail::parts_of(draw.dtype())};
  for (const instruments::Peer& peer : peers) {
    if (peer.work_for) add(peer.name, peer.work_for(fill));
  }
  return entries;
}

}  // namespace shardrand::cli
