#include "io/printout.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
#include <map>
#include <regex>

#include "io/text.hpp"

namespace shardrand::io {
namespace {

constexpr std::string_view digits = "0123456789";
/// Labels and the prefixes of a log are cut to about this length, which keeps the work linear.
constexpr std::size_t longest_label = 200;
constexpr std::size_t deepest_nesting = 32;

bool is_digit(char c) { return is_among(c, digits); }

/// The key or the words that precede a value: "cuda:1" for "'cuda:1': tensor(".
std::string key_in(std::string text) {
  for (const std::string_view noise : {"tensor(", "array(", "'", "\"", "[", "]", "(", ")"}) {
    for (std::size_t at = 0; (at = text.find(noise, at)) != text.npos;)
      text.erase(at, noise.size());
  }
  text.erase(text.find_last_not_of(" :=") + 1);
  const std::string_view key = trimmed(text);
  if (key.find_first_not_of(digits) == key.npos) return std::string(key);
  // A log's time comes before the first letter.
  return {std::find_if(key.begin(), key.end(), [](char c) { return std::isalpha(c); }), key.end()};
}

/// A later line of a printout, without the words that it shares with the start of the first.
/// Their numbers may differ, as times do.
std::string_view without_prefix(std::string_view line, std::string_view first) {
  for (std::string_view rest = line; !rest.empty() && !first.empty();) {
    const char c = rest[0];
    if (is_digit(c) && is_digit(first[0])) {
      skip(rest, digits);
      skip(first, digits);
      continue;
    }
    if (c != first[0]) break;
    rest.remove_prefix(1);
    first.remove_prefix(1);
    if (is_among(c, " :]")) line = rest;
  }
  return line;
}

/// Reads the lines of one rank.
class Scanner {
 public:
  Scanner(std::string rank, Entries& found) : rank_(std::move(rank)), found_(found) {}

  [[nodiscard]] bool is_open() const { return !levels_.empty(); }
  [[nodiscard]] bool is_cut_short() const {
    return is_open() && (levels_[0].has_entries || (is_in_numbers() && is_long_list()));
  }

  void scan(std::string_view line) {
    if (!is_open()) text_.clear();
    if (is_open()) levels_.back().open_tags = 0;
    for (const char& c : is_open() ? without_prefix(line, prefix_) : line) {
      if (!is_open() && is_among(c, "[{")) {
        prefix_ =
            line.substr(0, std::min(static_cast<std::size_t>(&c - line.data()), longest_label));
      }
      take(c);
    }
    take(' ');
  }

 private:
  /// A list or a dictionary.
  struct Level {
    char closing;
    std::string name;
    std::string text_before;
    int items = 0;  // it counts containers alone
    int open_tags = 0;
    bool has_entries = false;
  };

  void take(char c) {
    if (is_in_new_list() && !continues_list(c)) reread_as_tag();
    if (is_among(c, "[{") && levels_.size() < deepest_nesting) return open(c);
    if (c == ']' && is_open() && levels_.back().open_tags > 0) {
      --levels_.back().open_tags;
    } else if (is_open() && c == levels_.back().closing) {
      return close();
    }
    if (c == ',' && is_open() && !is_in_numbers()) return text_.clear();
    if (c == ' ' && (text_.empty() || text_.back() == ' ')) return;
    if (text_.size() > 2 * longest_label && !is_in_numbers()) text_.erase(0, longest_label);
    text_ += c;
    if (c == '8' || c == '4') read_dtype();
  }

  [[nodiscard]] bool is_in_new_list() const {
    return is_open() && levels_.back().closing == ']' && levels_.back().items == 0;
  }
  [[nodiscard]] bool is_in_numbers() const {
    return is_in_new_list() && !text_.empty() && is_digit(text_[0]);
  }
  [[nodiscard]] bool is_long_list() const {
    return std::count(text_.begin(), text_.end(), ',') >= 8;
  }

  /// A list holds whole numbers or containers. One number in brackets is a tag, like "[INFO]".
  [[nodiscard]] bool continues_list(char c) const {
    if (is_in_numbers()) {
      if (c == ']') return text_.find_first_of(", ") != text_.npos;
      return is_digit(c) || is_among(c, ", ") || (c == '.' && !is_digit(text_.back()));
    }
    const auto begins = [next = text_ + c](std::string_view call) { return call.find(next) == 0; };
    return is_among(c, "[{") || (text_.empty() && (is_digit(c) || c == ' ')) || begins("tensor(") ||
           begins("array(");
  }

  void reread_as_tag() {
    // Leaving out a broken state could make another one seem to be the only one.
    if (is_long_list()) add(std::nullopt, broken_printout);
    text_ = levels_.back().text_before + "[" + text_;
    levels_.pop_back();
    if (is_open()) ++levels_.back().open_tags;
  }

  void open(char opening) {
    std::string key = key_in(text_);
    if (is_open()) {
      const int position = levels_.back().items++;
      if (levels_.back().closing == ']') key = std::to_string(position);
    } else if (const std::size_t tag = key.find(rank_); !rank_.empty() && tag != key.npos) {
      key = key_in(key.substr(tag + rank_.size()));
    }
    const std::string name = member_name(is_open() ? levels_.back().name : rank_, key);
    levels_.push_back({opening == '[' ? ']' : '}', name, text_});
    text_.clear();
  }

  void close() {
    if (is_in_numbers()) read_numbers();
    levels_.pop_back();
    text_.clear();
  }

  void read_numbers() {
    std::vector<std::uint64_t> numbers;
    for (std::string_view rest = text_; !rest.empty(); skip(rest, ", ")) {
      const auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), numbers.emplace_back());
      if (error != std::errc{}) {
        return add(std::nullopt, "an abridged list, which is how a CPU's Mersenne Twister prints");
      }
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    }
    const std::string bytes(reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size());
    add(tensor_of_bytes(DType::int64, {numbers.size()}, bytes), "");
    last_numbers_ = std::move(numbers);
  }

  void add(std::optional<StoredTensor> tensor, const char* unreadable) {
    for (Level& level : levels_) level.has_entries = true;
    last_ = found_.size();
    last_numbers_.clear();
    found_.push_back({levels_.back().name, std::move(tensor), Entry::Form::printout, unreadable});
  }

  /// The dtype follows its list, often on the next line.
  void read_dtype() {
    if (last_numbers_.empty()) return;
    std::optional<StoredTensor>& tensor = found_[last_].tensor;
    const auto is_byte = [](std::uint64_t number) { return number <= UINT8_MAX; };
    if (tensor && ends_with(text_, "uint64")) tensor->dtype = DType::uint64;
    if (ends_with(text_, "uint8") &&
        std::all_of(last_numbers_.begin(), last_numbers_.end(), is_byte)) {
      tensor = tensor_of_bytes(DType::uint8, {last_numbers_.size()},
                               {last_numbers_.begin(), last_numbers_.end()});
    }
  }

  std::string rank_;
  Entries& found_;
  std::vector<Level> levels_;
  std::string prefix_;  // what preceded the outermost bracket on its line
  std::string text_;    // a list's numbers, or else what followed the last bracket or comma
  std::size_t last_ = 0;
  std::vector<std::uint64_t> last_numbers_;
};

/// Reads the tags of torchrun, `srun --label` and mpirun, or a program's own "rank 3".
std::string rank_in(std::string_view line) {
  static const std::regex tag(
      R"(^(?:[^{'"]*?(?:\brank[ _=:]*|\[default)(\d+)|(\d+): |\[\d+,(\d+)\]<))", std::regex::icase);
  std::cmatch match;
  line = line.substr(0, longest_label);
  if (!std::regex_search(line.data(), line.data() + line.size(), match, tag)) return "";
  return "rank" + match.str(1) + match.str(2) + match.str(3);
}

}  // namespace

Entries read_printout(std::string_view subject, std::string_view text) {
  // A printout has only ASCII to say, so this reads it in any encoding.
  std::string ascii;
  for (const char c : text) {
    if (c >= ' ' && c <= '~') ascii += c;
    if (is_among(c, "\t\r\n")) ascii += c == '\t' ? ' ' : '\n';
  }
  Entries found;
  std::map<std::string, Scanner> scanners;
  std::string rank;
  const auto scanner = [&]() -> Scanner& {
    return scanners.try_emplace(rank, rank, found).first->second;
  };
  for (const std::string_view line : split_at(ascii, "\n")) {
    if (line.empty()) continue;
    // A logger tags only the first line of a message, and in a dictionary "1: " is a key.
    const bool continues = scanner().is_open() || line.rfind("dtype", 0) == 0;
    if (const std::string tag = rank_in(line); !continues || (!tag.empty() && !rank.empty())) {
      rank = tag;
    }
    scanner().scan(line);
  }
  for (const auto& [tag, one] : scanners) {
    if (!one.is_cut_short()) continue;
    refuse(subject, "expected a whole printout, got brackets that do not pair up");
  }
  return found;
}

}  // namespace shardrand::io
