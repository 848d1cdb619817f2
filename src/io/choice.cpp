#include "io/choice.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <regex>

#include "io/text.hpp"

namespace shardrand::io {
namespace {

template <class Predicate>
Entries those(const Entries& entries, const Predicate& predicate) {
  Entries kept;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(kept), predicate);
  return kept;
}

std::string description_of(const Entry& entry) {
  if (!entry.tensor) return entry.unreadable;
  return to_string(entry.tensor->dtype) + " " + to_string(entry.tensor->shape);
}

std::string listed(const Entries& entries, bool describes) {
  constexpr std::size_t most_listed = 32;
  std::string list;
  for (std::size_t i = 0; i < std::min(entries.size(), most_listed); ++i) {
    list += (i == 0 ? "\"" : ", \"") + printable(entries[i].name) + "\"";
    if (describes) list += " (" + description_of(entries[i]) + ")";
  }
  if (entries.size() > most_listed)
    list += ", and " + std::to_string(entries.size() - most_listed) + " more";
  return entries.empty() ? "none" : list;
}

/// A log repeats its labels, so those are numbered.
void make_names_unique(Entries& entries) {
  std::map<std::string, int> uses;
  std::map<std::string, int> seen;
  for (const Entry& entry : entries) ++uses[entry.name];
  for (Entry& entry : entries) {
    if (uses[entry.name] > 1) entry.name += "#" + std::to_string(++seen[entry.name]);
  }
}

/// The number in a name that stands for a device. A list's index does so only at the end, and at
/// the top or under a name like "cuda": a list may as well hold one state for each step.
std::optional<std::int64_t> device_of(const Entry& entry) {
  static const std::regex index(
      R"((?:^|(?:cuda|gpu|device|rank|rng|state|torch|generator)[^.]*\.)(\d{1,9})(?:#\d+)?$)",
      std::regex::icase);
  static const std::regex tag(R"(^.*(?:cuda|gpu|device|rank)[ :_=]*(\d{1,9}))", std::regex::icase);
  const std::string name = entry.end_of_name();
  std::smatch match;
  if (!std::regex_search(name, match, index) && !std::regex_search(name, match, tag)) {
    return std::nullopt;
  }
  return std::stoll(match.str(1));
}

Entries named(const Entries& entries, const std::string& name) {
  Entries found = those(entries, [&](const Entry& entry) { return entry.name == name; });
  if (!found.empty()) return found;
  found = those(entries, [&](const Entry& entry) { return entry.name.rfind(name + ".", 0) == 0; });
  if (!found.empty()) return found;
  if (entries.size() == 1 && entries[0].name.empty()) {
    refuse("name", "expected none for a file that holds one unnamed tensor, got ", name);
  }
  refuse("name", "expected one of ", listed(entries, false), ", got \"", name, "\"");
}

Entries on_device(const Entries& entries, std::int64_t device) {
  Entries found = those(entries, [&](const Entry& entry) { return device_of(entry) == device; });
  if (!found.empty() || entries.empty()) return found;
  const bool are_numbered = std::any_of(entries.begin(), entries.end(), device_of);
  if (device == 0 && !are_numbered) return entries;
  refuse("device", "expected one that the file has a state for, got ", device, "; it holds ",
         entries.size() == 1 && entries[0].name.empty() ? "one unnamed state"
                                                        : listed(entries, false));
}

}  // namespace

Entry choose(std::string_view subject, std::string_view what, Entries entries, const Choice& choice,
             const std::function<Fit(const Entry&)>& fit) {
  make_names_unique(entries);
  if (choice.name) entries = named(entries, *choice.name);
  // The caller can say best what is wrong with an entry that is surely the one.
  const bool is_sure = entries.size() == 1 && entries[0].name == choice.name.value_or("");
  Entries meant =
      those(entries, [&](const Entry& entry) { return is_sure || fit(entry) != Fit::no; });
  if (choice.device) meant = on_device(meant, *choice.device);
  if (meant.empty()) refuse(subject, "expected ", what, ", got ", listed(entries, true));

  const bool devices_differ = subject == "state" && choice.has_devices && !choice.device &&
                              meant.size() > 1 &&
                              std::all_of(meant.begin(), meant.end(), device_of);
  if (devices_differ) {
    refuse("device",
           "is required, or a name, because the file holds several states: ", listed(meant, false));
  }
  if (meant.size() > 1 || (!is_sure && !choice.name && fit(meant[0]) != Fit::yes)) {
    refuse("name", "is required, to say which entry is ", what, ": ", listed(meant, false));
  }
  if (!meant[0].tensor) refuse(subject, "expected ", what, ", got ", meant[0].unreadable);
  return meant[0];
}

}  // namespace shardrand::io
