#include <fmt/format.h>

#include "command_input.hpp"
#include "helpers.hpp"

namespace {

using namespace std::string_literals;

TEST_F(CommandInput, States) {
  const std::string bytes = "\x2a\1\0\0\0\0\0\0\x08\0\0\0\0\0\0\0"s;
  const std::string printed =
      "tensor([42,  1,  0,  0,  0,  0,  0,  0,  8,  0,  0,  0,  0,  0,  0,  0],\r\n"
      "       dtype=torch.uint8)\r\n";
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (16,), }\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : printed) utf16 += {c, '\0'};
  write("raw", bytes);
  write("old", std::string(800, '\xFF') + bytes);
  write("state.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + bytes);
  write("printed.txt", "\xEF\xBB\xBF" + printed);
  write("utf16.txt", utf16);
  for (const std::string& state : {"raw"s, "old"s, "state.npy"s, "printed.txt"s, "utf16.txt"s,
                                   "<(cat raw)"s, "'" + printed + "'"}) {
    expect_same("rand --shape 6", {{"--state " + state, "--seed 298 --offset 8"}});
  }

  write("short", bytes.substr(1));
  write("number.txt", "1234567\n");
  write("pair.txt", "tensor([42, 0])\n");  // as long as a raw state
  write("longer pair.txt", "tensor([123, 100])\n");
  write("cpu", std::string(5056, '\1'));
  write("cut.npy", read_file(path("state.npy")).substr(0, 80));
  write("state.pt", "PK\3\4" + std::string(900, 'x'));
  const std::string command = "rand --shape 6 -o out.npy --state ";
  expect_bad_input({{command + "short", "--state: expected 16 or 8 bytes"},
                    {command + "cpu", "Mersenne Twister"},
                    {command + "number.txt", "--seed"},
                    {command + "pair.txt", "got 2"},
                    {command + "'longer pair.txt'", "got 2"},
                    {command + "'tensor([1, 0, 0,  ..., 0, 0], dtype=torch.uint8)'", "Mersenne"},
                    {command + "cut.npy", "--state: expected data"},
                    {command + "state.pt", "torch.save"},
                    {command + "missing", "--state: cannot read"},
                    {command + ".", "--state: cannot read"},
                    {command + "/dev/zero", "--state: expected a regular file"},
                    {command + "'[256, 0, 0, 0, 0, 0, 0, 0]'", "0 to 255"},
                    {command + "raw --seed 1", "--seed: cannot be combined with --state"}});
}

std::string in_utf16(const std::string& text, bool big_endian = false) {
  std::string wide = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

TEST_F(CommandInput, TextIsNeverARawState) {
  for (const std::string& text :
       {"seed=42\n"s, "seed: 42"s, "seed=1234567890\n"s, "{\"seed\": 42}\r\n\r\n"s, "password"s,
        "seed\xC2\xA0"
        "42"s,
        in_utf16("seed\xA0"
                 "42"),
        "\xE7\xA7\x8D\xE5\xAD\x90=4"s, "\xEF\xBB\xBFs=42\n"s, in_utf16("42\n"),
        in_utf16("12345\r\n"), in_utf16("s=4", true)}) {
    write("state", text);
    expect_bad_input({{"rand --shape 6 --state state", "got other text"}});
  }
}

TEST_F(CommandInput, ARawStateIsNeverText) {
  for (const std::uint64_t seed :
       {0x31FEFFULL, 0x31BFBBEFULL, 0x5D315BULL, 0x0A32343D64656573ULL, 0x04034B50ULL,
        0x3536763B4768A5FFULL, 0x59504D554E93ULL, 0ULL, ~0ULL}) {
    const std::string bytes(reinterpret_cast<const char*>(&seed), sizeof seed);
    const std::string plain = "--seed " + std::to_string(seed);
    write("raw", bytes + std::string(8, '\0'));
    expect_same("rand --shape 6", {{"--state raw", plain}});
    write("raw", bytes);
    if (bytes != "seed=42\n") expect_same("rand --shape 6", {{"--state raw", plain}});
  }
}

TEST_F(CommandInput, StatesOfSeveralDevices) {
  const std::string zeros = ", 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0], dtype=torch.uint8)";
  const std::string both = "[tensor([1" + zeros + ",\n tensor([2" + zeros + "]\n";
  write("all.txt", in_utf16(both, true));
  write("one.txt", "[tensor([2" + zeros + "]");
  write("log.txt", "[rank0]: tensor([2" + zeros + "\n");
  write("cut.txt", both.substr(0, 100));
  expect_same("rand --shape 6",
              {{"--state all.txt --device 1", "--seed 2 --offset 4"},
               {"--state log.txt", "--seed 2 --offset 4"},
               {"--state one.txt", "--seed 2 --offset 4"},
               {"--state '" + both + "' --device cuda:0", "--seed 1 --offset 4"}});
  expect_bad_input({{"rand --shape 6 --state all.txt", "--device: is required"},
                    {"rand --shape 6 --state cut.txt", "brackets"},
                    {"rand --shape 6 --state all.txt --device 2", R"("0", "1")"}});
}

/// The numbers of a state at offset 4, as they stand in a list.
std::string numbers(int seed) {
  return std::to_string(seed) + ", 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0";
}
std::string printed(int seed) { return "tensor([" + numbers(seed) + "], dtype=torch.uint8)"; }

class StateFiles : public CommandInput {
 protected:
  void expect_seed(const std::string& text, const std::string& options, int seed) const {
    write("state", text);
    expect_same("rand --shape 6",
                {{"--state state " + options, "--offset 4 --seed " + std::to_string(seed)}});
  }
  void expect_refused(const std::string& text, const std::string& options,
                      const std::string& message) const {
    write("state", text);
    expect_bad_input({{"rand --shape 6 --state state " + options, message}});
  }
};

TEST_F(StateFiles, ADeviceIsFoundByItsName) {
  std::string sorted = "{";
  for (const int device : {0, 1, 10, 11, 2, 3}) {
    sorted += "'cuda:" + std::to_string(device) + "': " + printed(100 + device) + ",\n ";
  }
  sorted += "}";
  expect_seed(sorted, "--device 2", 102);
  expect_seed(sorted, "--name cuda:10", 110);
  expect_refused(sorted, "--device 4", R"("cuda:10", "cuda:11", "cuda:2")");
  expect_refused(sorted, "--name cuda:10 --device 2", "--device");
  expect_refused(sorted, "--name cuda", "--name: expected one of");
  expect_seed("{1: " + printed(8) + ",\n 0: " + printed(9) + "}", "--device 0", 9);
  expect_seed("{'cuda:1': " + printed(7) + "}", "", 7);
  expect_refused("{'cuda:1': " + printed(7) + "}", "--device 0", "cuda:1");
  for (const auto& [before, after] : Pairs{{"[rank", "]: "},
                                           {"[default", "]:"},
                                           {"", ": "},
                                           {"[1,", "]<stdout>:"},
                                           {"12:00:01 INFO rank ", " state = "},
                                           {"[GPU ", "] "}}) {
    const std::string log =
        fmt::format("{0}1{1}{2}\n{0}0{1}{3}", before, after, printed(7), printed(8));
    expect_seed(log, "--device 0", 8);
    expect_seed(log, "--device 1", 7);
    expect_refused(log, "", "--device: is required");
  }
}

TEST_F(StateFiles, APositionInALogIsNoDevice) {
  const std::string steps = printed(1) + "\n" + printed(2) + "\n";
  expect_refused(steps, "--device 1", R"("#1", "#2")");
  expect_refused(steps, "", "--name: is required");
  expect_seed(steps, "--name '#2'", 2);
  expect_refused("{'history': [" + printed(1) + ", " + printed(2) + "]}", "--device 1",
                 "history.1");
  expect_seed("before: " + printed(1) + "\nafter: " + printed(2), "--name after", 2);
}

TEST_F(StateFiles, APrintoutMayWrapBehindALogsPrefix) {
  const auto first = [](int seed) {
    return "tensor([" + std::to_string(seed) +
           ",   0,   0,   0,   0,   0,   0,   0,   4,   0,   0,   0,   0,   0,\n";
  };
  const std::string second = "          0,   0], dtype=torch.uint8)\n";
  for (const auto& [one, two] : Pairs{{"[rank0]: ", "[rank0]: "},
                                      {"[default0]:", "[default0]:"},
                                      {"2026-01-02 09:59:59,998 ", "2026-01-02 10:00:00,001 "},
                                      {"[12:00:01] [4242] state: ", "[12:00:02] [4242] "},
                                      {"2026-01-02T09:59:59.1Z ", "2026-01-02T09:59:59.25Z "},
                                      {"\x1b[32mINFO\x1b[0m [rank0] rng ", ""}}) {
    expect_seed(
        fmt::format("50%|#| 5/10 [00:01<00:01, 4it/s]\n{}{}{}{}", one, first(200), two, second), "",
        200);
    expect_seed(fmt::format("{}tensor([{}],\n{}       dtype=torch.uint8)", one, numbers(9), two),
                "", 9);
  }
  const std::string mixed = "[rank1]: " + first(201) + "[rank0]: " + first(200) +
                            "[rank1]: " + second + "[rank0]: " + second;
  expect_seed(mixed, "--device 0", 200);
  expect_seed(mixed, "--name rank1", 201);
  expect_refused(first(201) + "Saving...\n" + second + printed(3), "", "--name: is required");
}

TEST_F(StateFiles, OtherListsAreNoStates) {
  expect_refused(R"({"depths": [2, 2, 6, 2, 1, 1, 0, 0]})", "", R"(got "depths")");
  expect_refused("[2, 2, 6, 2, 1, 1, 0, 0]\n\n", "", "got 8 numbers");
  expect_refused("mask: [" + numbers(1) + "]", "", "--name: is required");
  expect_refused("npu: " + printed(1), "", R"(got "npu")");
  expect_seed(
      R"({"depths": [2, 2, 6, 2, 1, 1, 0, 0], "tags": ["a"], "rng_state": [)" + numbers(5) + "]}",
      "", 5);
  expect_seed("[5 0 0 0 0 0 0 0 4 0 0 0 0 0 0 0]", "", 5);
}

TEST_F(StateFiles, AFileThatStandsForAnotherSaysSo) {
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 14244\n";
  expect_refused(pointer, "", "Git LFS pointer");
  expect_bad_input({{"identify state", "Git LFS"},
                    {"key --key state", "Git LFS"},
                    {"diff state state", "Git LFS"}});
  expect_refused("\n<!DOCTYPE html>\n<html lang=\"en\">", "", "a web page");
  expect_refused("\x1f\x8b\x08" + std::string(40, 'x'), "", "gzip");
}

}  // namespace
