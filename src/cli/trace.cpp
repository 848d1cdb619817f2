#include "trace.hpp"

#include <cerrno>
#include <cstring>

#include "io/text.hpp"

namespace shardrand::cli {

using io::refuse;

TraceLine Trace::next_draw() {
  std::string object;
  for (std::string text; std::getline(file_, text);) {
    ++line_;
    const std::string_view trimmed = io::trimmed(text);
    if (trimmed.empty()) continue;
    // jq spreads an object over several lines, from "{" to "}".
    const bool goes_on = object.empty() ? trimmed == "{" : text[0] != '}';
    object += text;
    if (!goes_on) break;
  }
  if (!object.empty()) return parse(object);
  if (!file_.eof()) refuse(subject_, "cannot read \"", path_, "\": ", std::strerror(errno));
  return nullptr;
}

TraceLine Trace::parse(const std::string& text) const {
  const auto refuse_line = [&](const std::string& what) {
    refuse(subject_, "expected a trace, but line ", line_, " of \"", path_, "\" ", what);
  };
  if (text.rfind("version https://git-lfs.", 0) == 0)
    refuse_line("begins a Git LFS pointer; run `git lfs pull`");
  if (text.find('\0') != text.npos) refuse_line("is not in UTF-8");
  // Comparing and printing recurse, so a line may nest only so far.
  const auto limit_depth = [&](int depth, TraceLine::parse_event_t /*event*/,
                               const TraceLine& /*value*/) {
    if (depth > 8) refuse_line("is nested too deeply");
    return true;
  };
  TraceLine draw = TraceLine::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (!draw.is_object()) refuse_line("is not a whole JSON object");
  for (const std::string member : {"op", "shape", "dtype", "seed", "offset"}) {
    if (!draw.contains(member)) refuse_line("has no \"" + member + "\"");
  }
  // Version 1 summed only the two ends of a distribution's values, which cannot show them equal.
  if (!draw.contains("version") && !member_of(draw, "distribution").is_null())
    draw.erase("fingerprint");
  return draw;
}

}  // namespace shardrand::cli
