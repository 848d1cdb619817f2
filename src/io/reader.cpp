#include "io/reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <locale>
#include <sstream>

#include "io/npy.hpp"
#include "io/printout.hpp"
#include "io/safetensors.hpp"
#include "io/text.hpp"
#include "shardrand/state.hpp"

namespace shardrand::io {
namespace {

namespace fs = std::filesystem;

/// Text and pipes are read whole, up to this size.
constexpr std::size_t most_bytes = 32 << 20;
/// A CPU generator's state is the longest that anyone saves as raw bytes.
constexpr std::size_t longest_raw_state = 5056;

/// How some files begin that people take for their data.
constexpr std::pair<std::string_view, std::string_view> impostors[] = {
    {"version https://git-lfs.", "a Git LFS pointer; `git lfs pull` fetches the file itself"},
    {"/annex/objects/", "a git-annex pointer; `git annex get` fetches the file itself"},
    {"<!doctype html", "a web page; download the raw file"},
    {"<html", "a web page; download the raw file"},
    {"\x1f\x8b\x08", "a gzip file; unpack it first"},
    {"(\xb5/\xfd", "a Zstandard file; unpack it first"},
    {"\xfd\x37zxz", "an xz file; unpack it first"},
};

/// A raw state has a run of zeros, or else bytes that spell no characters.
bool is_text(std::string bytes) {
  if (bytes.find(std::string(2, '\0')) != bytes.npos) return false;
  if (is_one_of(bytes.substr(0, 2), {"\xFF\xFE", "\xFE\xFF"})) return true;
  bytes.erase(std::remove(bytes.begin(), bytes.end(), '\0'), bytes.end());
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(std::locale());
  std::mbstate_t state{};
  const int valid = utf8.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size());
  return static_cast<std::size_t>(valid) == bytes.size() &&
         std::none_of(bytes.begin(), bytes.end(), is_control);
}

Entries read_headerless(const InputFile& file) {
  const std::string contents = file.size() > most_bytes ? "" : file.head(most_bytes);
  Entries printed = read_printout(file.subject(), contents);
  // Any few bytes may spell a short list by chance.
  const bool has_long_list = std::any_of(printed.begin(), printed.end(), [](const Entry& entry) {
    return entry.tensor && numel(entry.tensor->shape) >= 16;
  });
  const bool is_binary = !has_long_list && (contents.empty() || !is_text(contents));
  if (is_binary && file.size() <= longest_raw_state) {
    return {
        {"", tensor_of_bytes(DType::uint8, {contents.size()}, contents), Entry::Form::raw_bytes}};
  }
  if (!is_binary && !printed.empty()) return printed;
  refuse(file.subject(), "expected a file of NumPy, safetensors or torch.save, or a printed ",
         "tensor, got ", is_binary ? "another kind of file" : "other text",
         !is_binary && file.subject() == "state" ? "; a number is a --seed" : "");
}

/// Each of its .distcp files holds pieces of several tensors, which only its .metadata names.
void refuse_if_distributed(std::string_view subject, const fs::path& path) {
  std::error_code ignored;
  const bool is_part = extension_of(path.string()) == ".distcp" || path.filename() == ".metadata";
  if (!is_part && !fs::exists(path / ".metadata", ignored)) return;
  const fs::path folder = is_part ? fs::absolute(path).parent_path() : path;
  refuse(subject, "expected a file of torch.save, got a torch.distributed.checkpoint. If you ",
         "trust it, this converts it: python -m torch.distributed.checkpoint.format_utils ",
         "dcp_to_torch ", shell_word(folder.string()), " NEW_FILE.pt");
}

/// A pipe is copied to memory, since the formats are read out of order.
std::shared_ptr<std::istream> open(std::string_view subject, const std::string& path,
                                   bool is_regular) {
  auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (*file && is_regular) return file;
  std::string contents(*file ? most_bytes + 1 : 0, '\0');
  file->read(contents.data(), static_cast<std::streamsize>(contents.size()));
  if (!*file && !file->eof()) refuse(subject, "cannot read \"", path, "\": ", std::strerror(errno));
  if (*file)
    refuse(subject, "expected a regular file, or at most ", most_bytes, " bytes in a pipe");
  contents.resize(static_cast<std::size_t>(file->gcount()));
  return std::make_shared<std::istringstream>(contents);
}

}  // namespace

bool is_archive(std::string_view head) {
  // A raw state may begin with any bytes.
  if (head.size() <= sizeof(State) || safetensors::header_size(head)) return false;
  return head.substr(0, 4) == "PK\3\4" || (head[0] == '\x80' && head[1] >= 2 && head[1] <= 5);
}

Entries read_entries(const InputFile& file) {
  if (file.size() == 0) refuse(file.subject(), "expected a file with a tensor, got an empty one");
  // A raw state or seed may begin with any bytes.
  if (file.size() == sizeof(State) || file.size() == sizeof(State::seed))
    return read_headerless(file);
  const std::string head = file.head(64);
  if (npy::has_magic(head)) return {{"", npy::read(file)}};
  if (safetensors::header_size(head)) return safetensors::read(file);
  if (is_archive(head)) refuse(file.subject(), "expected an archive in a regular file, got a pipe");
  for (const auto& [start, what] : impostors) {
    std::string_view rest = trimmed(head);
    if (take_prefix(rest, start)) refuse(file.subject(), "expected tensors, got ", what);
  }
  return read_headerless(file);
}

Entries read_entries(std::string_view subject, const std::string& path,
                     const ArchiveReader& read_archive) {
  std::error_code ignored;
  const bool is_regular = fs::is_regular_file(path, ignored);
  if (fs::exists(path, ignored)) refuse_if_distributed(subject, path);
  const InputFile file(subject, open(subject, path, is_regular));
  return is_regular && is_archive(file.head(64)) ? read_archive(subject, path) : read_entries(file);
}

}  // namespace shardrand::io
