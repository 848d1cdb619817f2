#include "io/file_header.hpp"

#include <filesystem>
#include <fstream>

#include "io/dtypes.hpp"
#include "io/npy.hpp"
#include "io/reader.hpp"
#include "io/safetensors.hpp"
#include "io/text.hpp"

namespace shardrand::io {
namespace {

namespace fs = std::filesystem;

void require_raw_name(const std::string& path, DType dtype) {
  const auto refuse_name = [&](const std::string& promise) {
    refuse("output", "\"", path, "\" would hold raw ", dtype, " bytes, but its name promises ",
           promise, "; end it in .npy or .safetensors, or in .bin for raw bytes");
  };
  const std::string name = lower_case(fs::path(path).filename().string());
  const std::vector<std::string_view> parts = split_at(name, ".");
  bool is_last = true;  // a number after the extension only counts files
  for (std::size_t i = parts.size() - 1; i > 0; --i) {
    if (parts[i].find_first_not_of("0123456789") == std::string_view::npos) continue;
    const std::optional<DType> named = find_dtype(parts[i]);
    if (named && named != dtype) refuse_name(to_string(*named));
    if (is_last && !named && !is_one_of(parts[i], {"bin", "raw", "dat", "data", "out"})) {
      refuse_name("another format");
    }
    is_last = false;
  }
}

/// What the file holds, or null if it may be an earlier output of the same format.
const char* other_contents(const std::string& path, const std::string& extension) {
  const auto stream = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!*stream) return nullptr;
  const InputFile file("output", stream);
  const std::string head = file.head(64);
  // Two bytes of a pickle turn up by chance in raw output, so its next opcode must fit too.
  const bool is_pickle = is_archive(head) && head.size() > 2 && is_among(head[2], "\x8a\x95}]c");
  if (head.rfind("PK\3\4", 0) == 0 || is_pickle) return "a checkpoint or another archive";
  for (const char* magic : {"GGUF", "\x89HDF"}) {
    if (head.rfind(magic, 0) == 0) return "a model";
  }
  if (npy::has_magic(head)) return extension == ".npy" ? nullptr : "a NumPy array";
  if (safetensors::header_size(head).value_or(UINT64_MAX) > file.size()) return nullptr;
  const Entries entries = safetensors::read(file);
  const bool is_ours =
      extension == ".safetensors" && entries.size() == 1 && entries[0].name == "tensor";
  return is_ours ? nullptr : "other tensors";
}

}  // namespace

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written straight from memory");

std::string file_header(const std::string& path, DType dtype, const Shape& shape) {
  const std::string extension = extension_of(path);
  const bool in_npy = !row_of(dtype).npy.empty();
  const bool in_safetensors = !row_of(dtype).safetensors.empty();
  if (extension == ".npy") {
    if (in_npy) return npy::header(dtype, shape);
    refuse("output", "NumPy has no ", dtype, "; use ", in_safetensors ? ".safetensors or " : "",
           "a raw file such as .bin");
  }
  if (extension == ".safetensors") {
    if (in_safetensors) return safetensors::header(dtype, shape);
    refuse("output", "safetensors has no ", dtype, "; use a raw file", in_npy ? " or .npy" : "");
  }
  return "";
}

void require_harmless_output(const std::string& path, DType dtype) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) return;
  const std::string extension = extension_of(path);
  if (!is_one_of(extension, {".npy", ".safetensors"})) require_raw_name(path, dtype);
  if (const char* what = fs::exists(status) ? other_contents(path, extension) : nullptr) {
    refuse("output", "\"", path, "\" holds ", what, ", which would be lost; choose another name");
  }
}

}  // namespace shardrand::io
