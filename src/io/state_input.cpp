#include "io/state_input.hpp"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "io/printout.hpp"
#include "io/text.hpp"

namespace shardrand::io {
namespace {

constexpr std::int64_t host_state_size = HostState::byte_count;

/// The longer one is from before PyTorch 2.1.
bool is_state_size(std::int64_t size) { return size == 16 || size == 816; }

/// A matrix of bytes is a stack of states, which get the names that a list's would.
Entries with_rows_apart(const Entries& entries) {
  constexpr std::int64_t most_rows = 1 << 12;
  Entries apart;
  for (const Entry& entry : entries) {
    const Shape shape = entry.tensor ? entry.tensor->shape : Shape{};
    if (!entry.tensor || entry.tensor->dtype != DType::uint8 || shape.size() != 2 ||
        !is_state_size(shape[1]) || shape[0] > most_rows) {
      apart.push_back(entry);
      continue;
    }
    const std::string rows = row_major_bytes(*entry.tensor);
    const auto size = static_cast<std::size_t>(shape[1]);
    for (std::size_t row = 0; row * size < rows.size(); ++row) {
      apart.push_back({member_name(entry.name, std::to_string(row)),
                       tensor_of_bytes(DType::uint8, {size}, rows.substr(row * size, size))});
    }
  }
  return apart;
}

/// The elements, if there are as many as a state has and each is from 0 to 255.
std::optional<std::string> state_bytes(const StoredTensor& tensor) {
  const bool is_integer = detail::facts(tensor.dtype).family == detail::Family::signed_integer;
  if (!is_state_size(numel(tensor.shape)) || (tensor.dtype != DType::uint8 && !is_integer)) {
    return std::nullopt;
  }
  const std::string elements = row_major_bytes(tensor);
  std::string bytes;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const bool is_lowest = i % size_of(tensor.dtype) == 0;
    if (is_lowest) bytes += elements[i];
    if (!is_lowest && elements[i] != 0) return std::nullopt;
  }
  return bytes;
}

/// Other tensors have 16 bytes too, so an entry's name or its contents must look like a state's.
Fit fit_as_state(const Entry& entry) {
  static const std::regex state_name(
      R"((^|(cuda|gpu|rng|random|generator)[^.]*|(^|\.)(torch|states?|rank)|^arr_|^tensor))"
      R"((\.?\d+)?(\.\d+)*(#\d+)?$)",
      std::regex::icase);
  static const std::regex other_device(R"((^|[._ ])(cpu|npu|xpu|hpu|mlu|mps|musa|xla)([._: ]|$))",
                                       std::regex::icase);
  const std::string name = entry.end_of_name();
  if (!entry.tensor) return entry.unreadable == broken_printout ? Fit::perhaps : Fit::no;
  const std::optional<std::string> bytes = state_bytes(*entry.tensor);
  if (!bytes || std::regex_search(name, other_device)) return Fit::no;
  const bool is_named = std::regex_search(name, state_name);
  const bool is_bytes = entry.tensor->dtype == DType::uint8;
  if (is_bytes && is_named) return Fit::yes;
  // A program's offset is a multiple of 4, and far below 2^48.
  if (bytes->end()[-8] % 4 != 0 || !ends_with(*bytes, std::string(2, '\0'))) return Fit::no;
  return is_named || (is_bytes && entry.form == Entry::Form::printout) ? Fit::yes : Fit::perhaps;
}

}  // namespace

State choose_state(const Entries& entries, const Choice& choice) {
  const bool has_host_state = std::any_of(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.tensor && entry.tensor->shape == Shape{host_state_size};
  });
  const std::string what = std::string("a state of torch.cuda.get_rng_state()") +
                           (has_host_state ? ", and not of a CPU's Mersenne Twister" : "");
  const Entry entry = choose("state", what, with_rows_apart(entries), choice, fit_as_state);
  const StoredTensor& tensor = *entry.tensor;  // NOLINT(bugprone-unchecked-optional-access)
  std::optional<std::string> bytes = state_bytes(tensor);
  // Only what is known to be bytes may be a seed alone. A list of 8 numbers could be anything.
  if (tensor.dtype == DType::uint8 && numel(tensor.shape) <= host_state_size) {
    bytes = row_major_bytes(tensor);
  }
  if (!bytes) {
    refuse("state", "expected 16 bytes from 0 to 255, got ", numel(tensor.shape), " numbers in ",
           tensor.dtype, " ", tensor.shape);
  }
  return State::from_bytes(bytes->data(), bytes->size());
}

HostState choose_host_state(const Entries& entries, const Choice& choice) {
  const auto fit = [](const Entry& entry) {
    const bool fits = entry.tensor && entry.tensor->dtype == DType::uint8 &&
                      entry.tensor->shape == Shape{host_state_size};
    return fits ? Fit::yes : Fit::no;
  };
  const std::string what = "a state of torch.get_rng_state()";
  const Entry entry = choose("state", what, entries, {choice.name, std::nullopt, false}, fit);
  const StoredTensor& tensor = *entry.tensor;  // NOLINT(bugprone-unchecked-optional-access)
  if (fit(entry) == Fit::no) {
    refuse("state", "expected ", what, ", which is uint8 ", Shape{host_state_size}, ", got ",
           tensor.dtype, " ", tensor.shape);
  }
  const std::string bytes = row_major_bytes(tensor);
  return HostState::from_bytes(bytes.data(), bytes.size());
}

Entries state_entries(const std::string& text, const ArchiveReader& read_archive) {
  const std::string_view pasted = trimmed(text);
  std::error_code ignored;
  const bool is_pasted = pasted.find('[') != pasted.npos && is_among(pasted.back(), "])}") &&
                         !std::filesystem::exists(text, ignored);
  return is_pasted ? read_printout("state", pasted) : read_entries("state", text, read_archive);
}

}  // namespace shardrand::io
