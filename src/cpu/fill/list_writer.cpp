#include "cpu/fill/list_writer.hpp"

#include <cstring>

#include "cpu/fill/tile_memory.hpp"
#include "shardrand/detail/base/float_environment.hpp"

namespace shardrand::detail {
namespace {

/// Pads a list to whole batches, whose blocks are computed and ignored.
std::uint32_t pad(const Job& job, std::uint32_t count, Words& words) {
  const std::uint32_t slots = (count + job.kernels.batch - 1) & ~(job.kernels.batch - 1);
  for (auto& word : words.by_word) std::memset(word + count, 0, (slots - count) * sizeof *word);
  return slots;
}

struct Entry {
  std::int64_t address;
  std::uint32_t position;  // among the tile's elements
};

void store_entries(const Job& job, const Entry* entries, std::uint32_t count,
                   const std::byte* elements) {
  visit_size(job.element_size, [&](auto tag) {
    constexpr std::size_t size = sizeof(typename decltype(tag)::Type);
    for (std::uint32_t i = 0; i < count; ++i) {
      std::memcpy(job.pointer_at(entries[i].address), elements + entries[i].position * size, size);
    }
  });
}

/// Collects elements of one section, and writes them a tile at a time.
template <class Mapping>
class ElementList {
 public:
  ElementList(const Job& job, const Section& section, Mapping mapping)
      : job_(job), section_(section), mapping_(mapping), places_(job.plan.sampler().places()) {}

  /// `count` elements at even distances. Indices rise from call to call.
  void add(Index index, Index pitch, std::int64_t address, std::int64_t step, Index count) {
    while (count > 0) {
      if (index >= iteration_end_) {
        iteration_ = section_.iteration_of(index);
        iteration_end_ = section_.start_of(iteration_ + 1);
      }
      // Copies, which the stores cannot alias.
      const Mapping mapping = mapping_;
      const Index iteration = iteration_;
      const Index offset = section_.state.offset;
      const std::uint32_t within = mapping.iteration_size() - low_half(iteration_end_ - index);
      const std::uint32_t plane = within / mapping.plane_size();
      const Index plane_begin =
          iteration_end_ - mapping.iteration_size() + plane * mapping.plane_size();
      const std::uint32_t places = places_;
      std::uint32_t entry = count_;
      for (; count > 0 && entry < tile_slots && index - plane_begin < mapping.plane_size();
           --count, ++entry, index += pitch, address += step) {
        const std::uint32_t position = low_half(index - plane_begin);
        const Block counter = mapping.counter(offset, iteration, position / Mapping::neighbours);
        for (unsigned word = 0; word < 3; ++word)
          memory_.words.by_word[word][entry] = counter[word];
        entries_[entry] = {
            address, entry * places + plane * Mapping::neighbours + position % Mapping::neighbours};
      }
      count_ = entry;
      if (count_ == tile_slots) flush();
    }
  }

  void flush() {
    if (count_ == 0) return;
    const std::uint32_t slots = pad(job_, count_, memory_.words);
    job_.kernels.philox_of_counters(section_.state.seed, slots, memory_.words);
    store_entries(job_, entries_, count_, memory_.all_elements(job_, slots));
    count_ = 0;
  }

 private:
  const Job& job_;
  const Section section_;
  const Mapping mapping_;
  const std::uint32_t places_;
  Index iteration_ = 0;
  Index iteration_end_ = 0;
  std::uint32_t count_ = 0;
  Entry entries_[tile_slots];
  TileMemory memory_;
};

template <class Mapping>
void list_until(ElementList<Mapping>& list, Cursor& cursor, Index end, std::int64_t step) {
  while (cursor.index() < end) {
    const Cursor::Rows rows = cursor.rows(end);
    const Index run = minimum(cursor.run(), end - cursor.index());
    Index index = cursor.index();
    std::int64_t address = cursor.address();
    if (run == 1) {
      list.add(index, rows.pitch, address, rows.step, rows.count);
    } else {
      for (Index row = 0; row < rows.count; ++row, index += rows.pitch, address += rows.step) {
        list.add(index, 1, address, step, run);
      }
    }
    if (rows.count > 1) {
      cursor.skip(rows);
    } else {
      cursor.skip(run);
    }
  }
  list.flush();
}

/// Lists the first `blocks` blocks of each of `subtensors` subtensors, in the form of
/// `philox_of_keys`.
void list_keys(const KeyGrid& keys, Index first_subtensor, std::uint32_t subtensors,
               std::uint32_t blocks, Words& words) {
  const auto put = [&words](std::size_t slot, std::uint64_t seed, std::uint64_t offset) {
    words.by_word[0][slot] = low_half(offset);
    words.by_word[1][slot] = high_half(offset);
    words.by_word[2][slot] = low_half(seed);
    words.by_word[3][slot] = high_half(seed);
  };
  const auto add = [&put, blocks](std::size_t subtensor, std::uint64_t seed, std::uint64_t offset) {
#pragma GCC unroll 1
    for (std::size_t block = 0; block < blocks; ++block)
      put(subtensor * blocks + block, seed, offset + block);
  };
  if (keys.broadcast == 0) {
    const std::uint64_t* key = keys.fields + 2 * first_subtensor;
    if (blocks == 1) {  // as a constant, which lets the compiler vectorise
      for (std::size_t subtensor = 0; subtensor < subtensors; ++subtensor)
        put(subtensor, key[2 * subtensor], key[2 * subtensor + 1]);
    } else {
      for (std::uint32_t subtensor = 0; subtensor < subtensors; ++subtensor, key += 2)
        add(subtensor, key[0], key[1]);
    }
    return;
  }
  for (std::uint32_t subtensor = 0; subtensor < subtensors; ++subtensor) {
    const PhiloxState key = keys.state(first_subtensor + subtensor).loaded();
    add(subtensor, key.seed, key.offset);
  }
}

}  // namespace

void write_sparse(const Job& job, Index from, Index to) {
  Cursor cursor;
  for (cursor.seek(job.layout, from); cursor.index() < to;) {
    Section section = job.plan.sections().at(cursor.index());
    section.state = section.state.loaded();
    section.mapping.visit([&](auto mapping) {
      if constexpr (decltype(mapping)::has_planes) {
        ElementList list(job, section, mapping);
        list_until(list, cursor, minimum(section.end, to), job.layout.step(job.layout.last()));
      }
    });
  }
}

void write_elements(const Job& job, Index first, Index end) {
  const DefaultFloatEnvironment environment;
  TileMemory memory;
  Entry entries[tile_slots];
  for (; first < end; first += tile_slots) {
    const std::uint32_t count = low_half(minimum<Index>(end - first, tile_slots));
    for (std::uint32_t i = 0; i < count; ++i) {
      const auto [index, address] = job.layout.element(first + i);
      const auto [block, place] = job.plan.sections().at(index).block_and_place(index);
      for (unsigned word = 0; word < 4; ++word) memory.words.by_word[word][i] = block[word];
      entries[i] = {address, i * job.plan.sampler().places() + place};
    }
    store_entries(job, entries, count, memory.all_elements(job, pad(job, count, memory.words)));
  }
}

bool has_small_subtensors(const Sections& sections) {
  return sections.keys.fields != nullptr && sections.split.subtensor_size() <= tile_slots;
}

void write_small_subtensors(const Job& job, Index from, Index to) {
  const Sections& sections = job.plan.sections();
  const Index subtensor_size = sections.split.subtensor_size();
  const unsigned places = job.plan.sampler().places();
  const std::uint32_t blocks = low_half(ceil_div(subtensor_size, places));
  const Index subtensors_per_tile = tile_slots / blocks;
  const Index padded_size = Index{blocks} * places;
  TileMemory memory;
  Cursor cursor;
  for (cursor.seek(job.layout, from); cursor.index() < to;) {
    const Index first_subtensor = cursor.index() / subtensor_size;
    const Index first = first_subtensor * subtensor_size;
    const Index end =
        job.end_of_batch(cursor, minimum(to, first + subtensors_per_tile * subtensor_size));
    const std::uint32_t subtensors = low_half(ceil_div(end - first, subtensor_size));
    list_keys(sections.keys, first_subtensor, subtensors, blocks, memory.words);
    const std::uint32_t slots = pad(job, subtensors * blocks, memory.words);
    // Philox hides the wait for this tile's output, and for the next one's keys.
    Destinations soon{{job.pointer_at(cursor.address())}, places * job.element_size};
    if (sections.keys.broadcast == 0 && blocks == 1) {
      const std::uint64_t* next = sections.keys.fields + 2 * (first_subtensor + subtensors);
      soon.planes[1] = const_cast<std::byte*>(reinterpret_cast<const std::byte*>(next));
    }
    job.kernels.philox_of_keys(slots, soon, memory.words);
    const std::byte* elements = memory.all_elements(job, slots);
    if (padded_size != subtensor_size) {
      // Each subtensor's last block has values to spare.
      std::byte* packed = memory.values.bytes;
      for (Index subtensor = 0; subtensor < subtensors; ++subtensor) {
        std::memcpy(packed + subtensor * subtensor_size * job.element_size,
                    elements + subtensor * padded_size * job.element_size,
                    subtensor_size * job.element_size);
      }
      elements = packed;
    }
    job.scatter(cursor, elements, first, end);
  }
}

}  // namespace shardrand::detail
