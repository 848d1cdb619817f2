#pragma once

#include <string>

#include "io/choice.hpp"
#include "io/reader.hpp"

namespace shardrand::io {

/// The file's tensor of that name, or else its only floating one.
inline StoredTensor open_tensor(const std::string& path, const Choice& choice,
                                const ArchiveReader& read_archive) {
  const auto fit = [](const Entry& entry) {
    const bool is_floating =
        entry.tensor && detail::facts(entry.tensor->dtype).family == detail::Family::floating;
    return is_floating ? Fit::yes : Fit::no;
  };
  const Entries entries = read_entries("tensor", path, read_archive);
  if (!entries.empty() && entries[0].form != Entry::Form::array) {
    detail::refuse("tensor",
                   "expected a file of NumPy, safetensors or torch.save, got another kind");
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the chosen entry has a tensor.
  return *choose("tensor", "the tensor to identify", entries, choice, fit).tensor;
}

}  // namespace shardrand::io
