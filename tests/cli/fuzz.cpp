#include "fuzz.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string_view>
#include <vector>

#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "io/placements.hpp"
#include "io/state_input.hpp"
#include "io/subscript.hpp"
#include "shardrand/generator.hpp"

// libFuzzer's entry. The first byte picks a parser, and what it accepts is put to use. Anything but
// a result or an Error is a finding; add it to fuzz_seeds.txt, which the tests replay.
namespace {

namespace sr = shardrand;
namespace io = sr::io;

/// Fields are separated by ';': shape, strides, dtype, slice, mesh, placements, rank, low, high.
void draw_from(std::string_view text) {
  const auto field = [&] {
    const std::string_view first = text.substr(0, text.find(';'));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
    return first;
  };
  const auto read_ends = [](const sr::Draw& draw) {
    if (draw.numel() > 0 && draw.at<double>(0) + draw.at<double>(draw.numel() - 1) > 0x1p65)
      std::abort();
  };
  const sr::Shape shape = io::parse_dims("shape", field());
  sr::Strides strides = io::parse_dims("strides", field());
  if (strides.size() == 0) strides = sr::contiguous_strides(shape);
  const sr::DType dtype = io::parse_dtype("dtype", field());
  sr::Generator generator(sr::Gpu::named("nvidia:1:256"), 0);
  const sr::Draw whole = generator.draw(sr::RandInt{0, 2}, dtype, shape, strides);
  read_ends(whole.slice(io::parse_subscript("slice", field(), shape).ranges));

  const sr::Mesh mesh(io::parse_dims("mesh", field()));
  const auto placements = io::parse_placements("placements", field());
  const sr::Shard owner(shape, mesh, placements, io::parse_integer("rank", field()));
  read_ends(whole.shard(owner));
  const sr::RandInt range{io::parse_integer("low", field()), io::parse_integer("high", field())};
  read_ends(generator.draw(range, dtype, owner, sr::Seeding::dtensor, strides));
}

io::Entries entries_in(std::string_view file) {
  return io::read_entries({"file", std::make_shared<std::istringstream>(std::string(file))});
}

/// A file that opens must hold all of its tensors.
void read_tensors(std::string_view file) {
  for (const io::Entry& entry : entries_in(file)) {
    if (entry.tensor && row_major_bytes(*entry.tensor).size() > 8 * file.size()) std::abort();
  }
}

/// The text is a safetensors header, of a file with 16 bytes of data.
void read_entry(std::string_view header) {
  const std::uint64_t length = header.size();
  read_tensors(std::string(reinterpret_cast<const char*>(&length), sizeof length) +
               std::string(header) + std::string(16, 'x'));
}

void parse(char parser, std::string_view text) {
  switch (parser) {
    case 'd': return draw_from(text);
    case 'g': return void(sr::Gpu::named(text));
    case 't': return void(sr::Torch::named(text));
    case 'r': return void(io::parse_real("real", text));
    case 'e': return void(io::parse_seed("seed", text));
    case 'f': return read_tensors(text);
    case 'h': return read_entry(text);
    case 'a': return void(io::parse_span("span", text));
    case 'i': return void(io::parse_integer("integer", text));
    case 'l': return void(io::choose_state(entries_in(text), {std::nullopt, 1}));
    default:
      if (io::choose_state(entries_in(text), {}).offset % 4 != 0) std::abort();
  }
}

}  // namespace

bool accepts(std::string_view input) {
  try {
    if (!input.empty()) parse(input[0], input.substr(1));
    return true;
  } catch (const sr::Error&) {
    return false;
  }
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
