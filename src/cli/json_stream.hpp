#pragma once

#include <string_view>

#include "json.hpp"
#include "printer.hpp"

namespace shardrand::cli {

/// Prints an object of one or more arrays, an item at a time, so that it never has to fit in
/// memory.
class JsonStream {
 public:
  explicit JsonStream(Printer& out) : out_(out) {}

  /// Ends the array before it.
  void begin_array(std::string_view name) {
    out_.add((in_array_ ? "]," : "{") + json_text(name) + ":[");
    in_array_ = true;
    has_items_ = false;
  }

  void add(const Json& item) {
    if (has_items_) out_.add(",");
    out_.add(json_text(item));
    has_items_ = true;
  }

  void finish() { out_.add("]}\n"); }

 private:
  Printer& out_;
  bool in_array_ = false;
  bool has_items_ = false;
};

}  // namespace shardrand::cli
