#include "io/safetensors.hpp"

#include <cstring>
#include <nlohmann/json.hpp>
#include <vector>

#include "io/dtypes.hpp"
#include "io/text.hpp"

namespace shardrand::io::safetensors {
namespace {

using Json = nlohmann::json;

std::vector<std::int64_t> sizes_in(std::string_view subject, const Json& list) {
  std::vector<std::int64_t> sizes;
  for (const Json& size : list.get_ref<const Json::array_t&>()) {
    if (!size.is_number_unsigned() || size.get<std::uint64_t>() > INT64_MAX ||
        sizes.size() == max_dims) {
      refuse(subject, "expected up to ", max_dims, " sizes in a list of the safetensors header");
    }
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

Entry entry_in(const InputFile& file, std::uint64_t data_start, const std::string& name,
               const Json& fields) {
  const auto dtype = fields.at("dtype").get<std::string>();
  const std::vector<std::int64_t> ends = sizes_in(file.subject(), fields.at("data_offsets"));
  if (ends.size() != 2) refuse(file.subject(), "expected two data_offsets, got ", ends.size());
  for (const DTypeRow& row : dtype_table) {
    if (dtype.empty() || row.safetensors != dtype) continue;
    return {name, file.tensor(row.dtype, sizes_in(file.subject(), fields.at("shape")),
                              data_start + static_cast<std::uint64_t>(ends[0]),
                              data_start + static_cast<std::uint64_t>(ends[1]))};
  }
  return {name, std::nullopt, Entry::Form::array, dtype + ", which is no dtype that PyTorch draws"};
}

}  // namespace

std::string header(DType dtype, const Shape& shape) {
  constexpr std::size_t alignment = 8;
  const std::uint64_t data_size = static_cast<std::uint64_t>(numel(shape)) * size_of(dtype);
  nlohmann::ordered_json entries;
  entries["tensor"] = {
      {"dtype", row_of(dtype).safetensors}, {"shape", shape}, {"data_offsets", {0, data_size}}};
  std::string text = entries.dump();
  text.append((alignment - text.size() % alignment) % alignment, ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

std::optional<std::uint64_t> header_size(std::string_view start) {
  constexpr std::uint64_t longest = 100'000'000;  // as in the format's own reader
  std::uint64_t length = 0;
  if (start.size() <= sizeof length || start[sizeof length] != '{') return std::nullopt;
  std::memcpy(&length, start.data(), sizeof length);
  return length > longest ? std::nullopt : std::optional(sizeof length + length);
}

Entries read(const InputFile& file) try {
  const std::uint64_t data_start = header_size(file.head(16)).value_or(UINT64_MAX);
  if (data_start > file.size()) {
    refuse(file.subject(), "expected a whole safetensors header, got ", file.size(),
           " bytes: it is truncated");
  }
  const Json header = Json::parse(file.head(data_start).substr(sizeof(std::uint64_t)));
  Entries entries;
  for (const auto& [name, fields] : header.items()) {
    if (name != "__metadata__") entries.push_back(entry_in(file, data_start, name, fields));
  }
  return entries;
} catch (const Json::exception& error) {
  refuse(file.subject(), "expected a safetensors header, got an unreadable one: ", error.what());
}

}  // namespace shardrand::io::safetensors
