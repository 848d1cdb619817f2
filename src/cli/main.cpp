// The standalone command. It has no Python to read archives with, so it hands out a converter.
#include <cstdio>
#include <filesystem>

#include "cli.hpp"
#include "io/text.hpp"

namespace io = shardrand::io;

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "converter") {
    constexpr const char* script =
#include "converter.inc"
        ;
    return std::fputs(script, stdout) < 0 ? 1 : 0;
  }
  const auto refuse_archive = [=](std::string_view subject,
                                  const std::string& path) -> io::Entries {
    const std::string converted = io::shell_word(std::filesystem::path(path).filename().string() +
                                                 "." + std::string(subject) + ".safetensors");
    // States and keys are small, so a checkpoint's weights need not be copied for them.
    const char* most_bytes = subject == "tensor" ? "" : subject == "key" ? " 33554432" : " 65536";
    io::refuse(subject, "expected no archive of torch.save, numpy.savez or pickle, which ",
               "only the command from `pip install` reads. With NumPy, this converts it to ",
               converted, ": python -c \"$(", io::shell_word(argv[0]), " converter)\" ",
               io::shell_word(path), " ", converted, most_bytes);
  };
  return shardrand::cli::run(argc, argv, refuse_archive);
}
