#include "helpers.hpp"

#include <cmath>
#include <fstream>
#include <iterator>
#include <stdexcept>

template std::vector<double> values_of(const shardrand::Draw&);
template std::vector<std::int64_t> values_of(const shardrand::Draw&);

std::string read_file(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(stream), {}};
}

std::vector<std::vector<std::string>> read_table(const std::string& name) {
  std::istringstream lines(read_file(SHARDRAND_SOURCE_DIR "/tests/" + name));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line[0] == '#') continue;
    std::vector<std::string>& fields = rows.emplace_back();
    for (std::size_t begin = 0, end = 0; (end = line.find(" |", begin)) != std::string::npos;
         begin = end + 3) {
      fields.push_back(line.substr(begin, end - begin));
    }
  }
  if (rows.empty()) throw std::runtime_error(name + " has no rows");
  return rows;
}

testing::AssertionResult prints_as(const shardrand::Draw& draw,
                                   const std::vector<double>& printed) {
  const std::vector<double> values = values_of(draw);
  bool same = values.size() == printed.size();
  for (std::size_t i = 0; same && i < values.size(); ++i) {
    same = std::fabs(values[i] - printed[i]) <= 5e-5;
  }
  if (same) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got " << testing::PrintToString(values);
}

testing::AssertionResult refuses(const std::function<void()>& call, std::string_view subject,
                                 std::string_view detail) {
  try {
    call();
  } catch (const shardrand::Error& error) {
    const std::string message = error.what();
    if (error.kind() == shardrand::Error::Kind::argument &&
        message.rfind(std::string(subject) + ": ", 0) == 0 &&
        message.find(detail) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message was: " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}
