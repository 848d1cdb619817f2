#include "io/key_input.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "io/numbers.hpp"
#include "io/text.hpp"

namespace shardrand::io {
namespace {

constexpr std::string_view subject = "key";

bool names_a_file(const std::string& text) {
  const std::string extension = extension_of(text);
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  std::error_code ignored;
  return !is_integer(text) &&
         (std::filesystem::exists(text, ignored) ||
          (extension.size() > 1 && std::all_of(extension.begin() + 1, extension.end(), is_letter)));
}

Fit fit_as_keys(const Entry& entry) {
  const bool fits = entry.tensor && entry.tensor->dtype == DType::uint64 &&
                    entry.tensor->shape.size() > 0 && entry.tensor->shape.end()[-1] == 2;
  return fits ? Fit::yes : Fit::no;
}

}  // namespace

Keys parse_keys(const std::string& text, const Choice& choice, const ArchiveReader& read_archive) {
  if (!names_a_file(text)) {
    const std::vector<std::string_view> fields = parse_list(subject, text);
    if (fields.empty() || fields.size() > 2) expected(subject, "SEED, SEED,OFFSET or a file", text);
    if (choice.name) refuse("name", "expected a file to look it up in, got the key ", text);
    const std::uint64_t offset = fields.size() == 2 ? parse_unsigned(subject, fields[1]) : 0;
    return {{Key{parse_unsigned(subject, fields[0]), offset}}, {}};
  }
  constexpr std::string_view what = "uint64 keys whose last dim is 2";
  constexpr std::int64_t most_keys = 1 << 21;
  const Entry entry =
      choose(subject, what, read_entries(subject, text, read_archive), choice, fit_as_keys);
  const StoredTensor& tensor = *entry.tensor;  // NOLINT(bugprone-unchecked-optional-access)
  if (fit_as_keys(entry) == Fit::no || numel(tensor.shape) > 2 * most_keys) {
    refuse(subject, "expected at most ", most_keys, " ", what, ", got ", tensor.dtype, " ",
           tensor.shape);
  }
  const std::string bytes = row_major_bytes(tensor);
  Keys batch{std::vector<Key>(bytes.size() / sizeof(Key)),
             std::vector<std::int64_t>(tensor.shape.begin(), tensor.shape.end() - 1)};
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(batch.keys.data()));
  return batch;
}

}  // namespace shardrand::io
