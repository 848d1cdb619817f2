#include "io/dtypes.hpp"

#include <algorithm>
#include <iterator>
#include <string>

#include "io/text.hpp"

namespace shardrand::io {
namespace {

constexpr bool lists_every_dtype_in_order() {
  for (std::size_t i = 0; i < std::size(dtype_table); ++i) {
    if (dtype_table[i].dtype != static_cast<DType>(i)) return false;
  }
  return std::size(dtype_table) == std::size(detail::dtype_facts);
}
static_assert(lists_every_dtype_in_order());

bool is_called(const DTypeRow& row, std::string_view name) {
  const bool is_alias =
      std::find(row.aliases.begin(), row.aliases.end(), name) != row.aliases.end();
  return name == to_string(row.dtype) || (is_alias && !name.empty());
}

}  // namespace

const DTypeRow& row_of(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }

std::optional<DType> find_dtype(std::string_view text) {
  const std::string lower = lower_case(unwrapped(text));
  std::string_view name = lower;
  for (const std::string_view module : {"torch.", "numpy.", "np."}) take_prefix(name, module);
  for (const DTypeRow& row : dtype_table) {
    if (is_called(row, name)) return row.dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view subject, std::string_view text) {
  if (const std::optional<DType> dtype = find_dtype(text)) return *dtype;
  std::string names;
  for (const DTypeRow& row : dtype_table) {
    names += (names.empty() ? "one of " : ", ") + to_string(row.dtype);
  }
  expected(subject, names, text);
}

}  // namespace shardrand::io
