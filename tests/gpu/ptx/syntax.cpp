#include "syntax.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "demangle.hpp"

namespace ptx {
namespace {

std::vector<std::string> split(const std::string& text, const char* separators) {
  std::vector<std::string> words;
  for (std::size_t end = 0;;) {
    const std::size_t begin = text.find_first_not_of(separators, end);
    if (begin == std::string::npos) return words;
    end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
  }
}

Statement parse_statement(std::string text) {
  Statement statement{text, {}, {}, {}};
  if (const std::size_t close = text.find(']');
      close != std::string::npos && text.find('+') == std::string::npos) {
    text.insert(close, "+0");
  }
  std::vector<std::string> words = split(text, " \t,{}[]+");
  if (words.empty()) return statement;
  auto word = words.begin();
  if (word->front() == '@') statement.guard = word++->substr(1);
  if (word->front() != '.') statement.opcode = split(*word, ".");
  statement.operands.assign(word + 1, words.end());
  return statement;
}

Entry parse_body(std::istream& lines) {
  Entry entry;
  std::string line;
  while (std::getline(lines, line) && line != "{") {
    if (line.find(".param ") == std::string::npos) continue;
    entry.parameters.push_back(split(line.substr(0, line.find('[')), " \t,").back());
  }
  std::string pending;
  for (std::ptrdiff_t depth = 1; depth > 0 && std::getline(lines, line);) {
    line = line.substr(0, line.find("//"));
    depth += std::count(line.begin(), line.end(), '{') - std::count(line.begin(), line.end(), '}');
    for (const char letter : line + " ") {
      if (letter != ';' && letter != ':') {
        pending += letter;
        continue;
      }
      if (letter == ':') {
        entry.labels[split(pending, " \t{}").back()] = entry.statements.size();
      } else if (Statement statement = parse_statement(pending); !statement.opcode.empty()) {
        entry.statements.push_back(std::move(statement));
      }
      pending.clear();
    }
  }
  return entry;
}

}  // namespace

bool Statement::has(const std::string& modifier) const {
  return std::find(opcode.begin(), opcode.end(), modifier) != opcode.end();
}

Entry parse_entry(const std::string& module, const std::string& name) {
  const std::string keyword = ".entry ";
  for (std::size_t at = 0; (at = module.find(keyword, at)) != std::string::npos;) {
    at += keyword.size();
    const std::string symbol = module.substr(at, module.find('(', at) - at);
    if (demangle(symbol).find(name) == std::string::npos) continue;
    std::istringstream lines(module.substr(at, module.find(keyword, at) - at));
    return parse_body(lines);
  }
  throw std::runtime_error("the PTX has no kernel " + name);
}

Arrays parse_arrays(const std::string& module) {
  Arrays arrays;
  const std::string keyword = " .b8 ";
  for (std::size_t at = 0; (at = module.find(keyword, at)) != std::string::npos;) {
    at += keyword.size();
    const std::vector<std::string> words =
        split(module.substr(at, module.find_first_of(";)\n", at) - at), " \t[]={},");
    std::vector<unsigned char>& bytes = arrays[words.at(0)];
    for (std::size_t i = 2; i < words.size(); ++i) {
      bytes.push_back(static_cast<unsigned char>(std::stoi(words[i])));
    }
    bytes.resize(std::stoul(words.at(1)));
  }
  return arrays;
}

}  // namespace ptx
