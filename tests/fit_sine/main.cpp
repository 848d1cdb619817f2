#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <string>
#include <vector>

#include "fit.hpp"
#include "io/npy.hpp"

namespace sr = shardrand;

namespace {

std::vector<float> read_normals(const std::string& path) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  const auto tensor = sr::io::npy::read({"tensor", file});
  if (tensor.dtype != sr::DType::float32) {
    sr::detail::refuse("tensor", "expected float32, got ", tensor.dtype);
  }
  std::vector<float> normals(static_cast<std::size_t>(numel(tensor.shape)));
  tensor.read(0, numel(tensor.shape), normals.data());
  return normals;
}

int run(int argc, char** argv) {
  CLI::App app{
      "Prints the rows of shardrand/detail/values/sine_table.hpp, fitted to a GPU's output."};
  std::string path;
  std::string gpu;
  sr::State state;
  app.add_option("tensor", path, "A float32 torch.randn from an NVIDIA GPU, as .npy")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--gpu", gpu, "The GPU that drew it")->required();
  app.add_option("--seed", state.seed, "The generator's seed")->required();
  app.add_option("--offset", state.offset, "The generator's offset before the call");
  CLI11_PARSE(app, argc, argv);

  const auto table = sr::fit_sine_table(sr::Gpu::named(gpu), state, read_normals(path));
  for (const auto& row : table.rows) fmt::print("{{{}, {}, {}}},\n", row.c0, row.c1, row.c2);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "shardrand_fit_sine: %s\n", error.what());
    return 1;
  }
}
