#pragma once

#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "shardrand/detail/gpus/catalog.hpp"
#include "shardrand/error.hpp"

// Matches names as drivers print them against the catalog. A word that is not known to be
// harmless ("Ti", "Laptop", "MIG") stays in the name, so a different chip never matches.
namespace shardrand::detail {

inline constexpr std::string_view how_to_print_gpu_size =
    "python -c \"import torch; p = torch.cuda.get_device_properties(0); print('amd' if "
    "torch.version.hip else 'nvidia', p.multi_processor_count, p.max_threads_per_multi_processor, "
    "sep=':')\"";

inline char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  for (const std::string_view candidate : words) {
    if (word == candidate) return true;
  }
  return false;
}

/// The 80 of "80gb", or else -1.
inline int amount_in(std::string_view word, std::string_view unit) {
  int amount = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), amount);
  word.remove_prefix(static_cast<std::size_t>(end - word.data()));
  return error == std::errc{} && word == unit ? amount : -1;
}

/// In lower case. "80 GB" is one word.
inline std::vector<std::string> words_of_name(std::string_view text) {
  constexpr std::string_view separators = " -_\t\r\n";
  std::vector<std::string> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    std::string word(text.substr(at, text.find_first_of(separators, at) - at));
    at += word.size();
    for (char& c : word) c = lower_case(c);
    if (word == "gb" && !words.empty() && amount_in(words.back(), "") >= 0) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
  }
  return words;
}

/// What a name says.
struct GpuName {
  std::string chip;
  std::string board;  // "sxm", "pcie", "nvl" or empty
  std::vector<int> gigabytes, multiprocessors;
  bool says_nvidia = false, says_amd = false, says_series = false;

  explicit GpuName(std::string_view text, std::string_view optional_words = {}) {
    const std::vector<std::string> optional = words_of_name(optional_words);
    bool has_hbm3 = false;
    for (const std::string& word : words_of_name(text)) {
      bool matters = word != "hbm3";
      has_hbm3 = has_hbm3 || !matters;
      for (const std::string& other : optional) matters = matters && word != other;
      if (matters) add(word);
    }
    if (has_hbm3 && board.empty()) board = "sxm";  // as the driver names that H100
    // Without their series, these are the names of much older cards.
    if (is_one_of(chip, {"quadro4000", "quadro5000", "quadro6000"}) && !says_series)
      chip += "fermi";
  }

  /// Whether all that it says beside the chip and the board is true of `gpu`.
  [[nodiscard]] bool allows(const KnownGpu& gpu) const {
    bool allowed = gpu.vendor == Vendor::nvidia ? !says_amd : !says_nvidia;
    for (const int count : multiprocessors) allowed = allowed && count == gpu.multiprocessors;
    for (const int said : gigabytes) {
      // Tools report the usable memory, in either kind of gigabyte.
      bool is_sold = false;
      for (const int sold : gpu.gigabytes) {
        is_sold = is_sold || (sold > 0 && said >= sold - sold / 10 && said <= sold * 1074 / 1000);
      }
      allowed = allowed && is_sold;
    }
    return allowed;
  }

 private:
  void add(std::string_view word) {
    // The series adds nothing to a model's number, but there are several Titans.
    if (is_one_of(word.substr(0, 3), {"rtx", "gtx"}) && chip != "titan") {
      says_nvidia = says_series = true;
      word.remove_prefix(3);
    }
    if (is_one_of(word, {"sxm", "sxm2", "sxm3", "sxm4", "sxm5", "sxm6"})) word = "sxm";
    if (is_one_of(word, {"sxm", "pcie", "nvl"})) {
      add_board(word);
    } else if (amount_in(word, "gb") >= 0) {
      gigabytes.push_back(amount_in(word, "gb"));
    } else if (amount_in(word, "sm") >= 0) {
      multiprocessors.push_back(amount_in(word, "sm"));
    } else if (is_one_of(word, {"nvidia", "tesla", "geforce"})) {
      says_nvidia = true;
    } else if (is_one_of(word, {"amd", "instinct", "radeon", "radeon(tm)", "rx"})) {
      says_amd = true;
    } else if (!is_one_of(word, {"pro", "oam", "server", "workstation", "edition", "generation",
                                 "graphics", "gpu"})) {
      chip += word;
    }
  }

  void add_board(std::string_view word) {
    if (board.empty() || board == word) {
      board = word;
    } else if (board != "sxm" && word != "sxm") {
      board = "nvl";  // which is a PCIe card
    } else {
      chip += word;
    }
  }
};

/// A row without a board stands for any, unless another row has the very one.
inline std::vector<const KnownGpu*> gpus_matching(std::string_view text) {
  const GpuName plain(text);
  std::vector<const KnownGpu*> same_board;
  std::vector<const KnownGpu*> any_board;
  for (const KnownGpu& gpu : known_gpus) {
    const GpuName wanted = gpu.optional_words.empty() ? plain : GpuName(text, gpu.optional_words);
    if (!wanted.allows(gpu)) continue;
    const GpuName name(gpu.name);
    bool same_chip = name.chip == wanted.chip;
    for (const GpuAlias& other : gpu_aliases) {
      if (other.name != gpu.name) continue;
      const GpuName alias(other.alias);
      same_chip = same_chip || (alias.chip == wanted.chip &&
                                (alias.gigabytes.empty() || alias.gigabytes == wanted.gigabytes));
    }
    if (!same_chip) continue;
    if (name.board == wanted.board) same_board.push_back(&gpu);
    if (name.board.empty() || wanted.board.empty()) any_board.push_back(&gpu);
  }
  return same_board.empty() ? any_board : same_board;
}

inline const KnownGpu& gpu_named(std::string_view text) {
  for (const KnownGpu& gpu : known_gpus) {
    if (gpu.name == text) return gpu;
  }
  const std::vector<const KnownGpu*> matches = gpus_matching(text);
  if (matches.empty()) {
    refuse("gpu", "expected a name that `shardrand gpus` lists, or nvidia:SMS:THREADS or ",
           "amd:SMS:THREADS, got \"", text,
           "\". On that GPU, this prints its size: ", how_to_print_gpu_size);
  }
  std::string names;
  std::string sizes;
  bool same_size = true;
  for (const KnownGpu* gpu : matches) {
    const std::string comma = names.empty() ? "" : ", ";
    names += comma + std::string(gpu->name);
    sizes += comma + std::to_string(gpu->multiprocessors);
    same_size = same_size && gpu->multiprocessors == matches[0]->multiprocessors;
  }
  if (!same_size) {
    refuse("gpu", "\"", text, "\" fits GPUs of different sizes; expected one of ", names, " (with ",
           sizes, " multiprocessors). On that GPU, this prints its size: ", how_to_print_gpu_size);
  }
  return *matches[0];
}

}  // namespace shardrand::detail
