#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include "helpers.hpp"

// Includes run one way: docs/architecture.md has the picture.
namespace {

namespace fs = std::filesystem;

const fs::path root = SHARDRAND_SOURCE_DIR;
const std::string headers = "include/shardrand/";

/// From the bottom up. A file is in the longest room that begins its path, less `headers`. The room
/// "" holds the other public headers.
const std::vector<std::vector<std::string>> floors = {
    {"version.hpp"},
    {"error.hpp"},
    {"detail/base/", "detail/gpus/"},
    {"distributions.hpp", "dtype.hpp", "philox.hpp", "profile.hpp", "shape.hpp"},
    {"detail/index/", "detail/mapping/", "detail/values/", "engine.hpp"},
    {"view.hpp"},
    {"detail/plan/", "state.hpp"},
    {"detail/backends/", "detail/evaluate/", "detail/torch/"},
    {"src/cpu/parallel.", "src/cpu/simd/", "src/gpu/"},
    {"src/cpu/fill/", "src/cuda/", "src/hip/"},
    {"src/cpu/ops/", "src/gpu/backend.cu"},
    {"src/cpu/"},
    {"detail/host/"},
    {""},
    {"src/host/"},
    {"src/io/"},
    {"src/runtime/"},
    {"src/c/", "src/identify/", "src/instruments/"},
    {"src/cli/"},
    {"src/python/"},
};

struct Room {
  std::size_t floor = floors.size();
  std::string name;
};

Room room_of(std::string file) {
  if (file.rfind(headers, 0) == 0) file.erase(0, headers.size());
  Room room;
  for (std::size_t floor = 0; floor < floors.size(); ++floor) {
    for (const std::string& name : floors[floor]) {
      const bool fits = name.empty() ? file.find('/') == file.npos : file.rfind(name, 0) == 0;
      if (fits && name.size() >= room.name.size()) room = {floor, name};
    }
  }
  EXPECT_LT(room.floor, floors.size()) << file << " has no floor";
  return room;
}

bool may_include(const std::string& file, const std::string& included) {
  const Room from = room_of(file);
  const Room to = room_of(included);
  return to.floor < from.floor || to.name == from.name;
}

using Graph = std::map<std::string, std::set<std::string>>;

/// The project's files that each C++ file names, as paths from the root.
Graph include_graph() {
  const std::regex directive(R"(#\s*include\s*["<]([^">]+))");
  const std::regex source(R"(\.(cpp|h|hpp|inl|cu|hip))");
  Graph graph;
  for (const char* folder : {"include", "src"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root / folder)) {
      if (!std::regex_match(entry.path().extension().string(), source)) continue;
      std::set<std::string>& included = graph[entry.path().lexically_relative(root)];
      const std::string text = read_file(entry.path());
      for (std::sregex_iterator match(text.begin(), text.end(), directive), end; match != end;
           ++match) {
        for (const fs::path& base :
             {entry.path().parent_path(), root / "include", root / "src", root / "src/cli"}) {
          if (!fs::is_regular_file(base / match->str(1))) continue;
          included.insert((base / match->str(1)).lexically_normal().lexically_relative(root));
          break;
        }
      }
    }
  }
  return graph;
}

/// Whether the file includes a rule of PyTorch's, directly or through others.
bool knows_pytorch(const Graph& graph, const std::string& file) {
  std::set<std::string> seen{file};
  for (std::vector<std::string> open{file}; !open.empty();) {
    const std::string next = open.back();
    open.pop_back();
    if (room_of(next).name == "detail/torch/") return true;
    for (const std::string& included : graph.at(next)) {
      if (seen.insert(included).second) open.push_back(included);
    }
  }
  return false;
}

TEST(Floors, TellUpFromDown) {
  EXPECT_TRUE(may_include("detail/torch/keys.hpp", "detail/plan/plan.hpp"));
  EXPECT_FALSE(may_include("detail/plan/plan.hpp", "detail/torch/keys.hpp"));
  EXPECT_FALSE(may_include("detail/index/selection.hpp", "detail/mapping/split.hpp"));
  EXPECT_FALSE(may_include("src/cpu/backend.cpp", "draw.hpp"));
  EXPECT_FALSE(may_include("src/runtime/backend.hpp", "src/instruments/device.hpp"));
}

TEST(Floors, NoIncludeRunsUp) {
  const Graph graph = include_graph();
  for (const auto& [file, includes] : graph) {
    for (const std::string& included : includes) {
      EXPECT_TRUE(may_include(file, included)) << file << " includes " << included;
    }
  }
  EXPECT_EQ(graph.at("src/cpu/backend.cpp").count("src/cpu/fill/fill.hpp"), 1U);
}

TEST(Floors, BackEndsKnowNothingOfPyTorch) {
  const Graph graph = include_graph();
  const std::regex back_end("src/(cpu|gpu|cuda|hip)/.*|.*/detail/(backends|evaluate)/.*");
  for (const auto& [file, includes] : graph) {
    EXPECT_FALSE(std::regex_match(file, back_end) && knows_pytorch(graph, file)) << file;
  }
  EXPECT_TRUE(knows_pytorch(graph, "src/cli/cli.cpp"));  // which is only through others
}

}  // namespace
