#include <csignal>

#include "helpers.hpp"
#include "shardrand/cpu.hpp"
#include "shell.hpp"

namespace {

namespace sr = shardrand;
using namespace std::string_literals;
using CommandOutput = InTemporaryFolder;
using Names = std::vector<std::string>;

std::string bytes_of(const sr::Draw& draw) {
  std::string bytes(static_cast<std::size_t>(draw.numel()) * size_of(draw.dtype()), '\0');
  sr::fill(sr::Cpu{}, draw, {bytes.data(), draw.dtype(), draw.shape()});
  return bytes;
}

TEST_F(CommandOutput, PrintsAsPyTorchDoes) {
  for (const auto& row : read_table("tables/printed.txt")) {
    std::string expected;
    for (std::size_t line = 1; line < row.size(); ++line) expected += row[line] + "\n";
    EXPECT_EQ(output_of("shardrand " + row[0] +
                        (row[0].rfind("key", 0) == 0 || row[0].find("--gpu") != std::string::npos
                             ? ""
                             : " --gpu h100-sxm")),
              expected)
        << row[0];
  }
}

TEST_F(CommandOutput, Formats) {
  const std::string command = "shardrand rand --seed 1 --shape 2,3 --dtype half -o ";
  const std::string raw = output_of(command + "-");
  EXPECT_EQ(raw.size(), 12U);
  EXPECT_EQ(output_of(command + "x.bin && cat x.bin"), raw);

  std::string header = "{'descr': '<f2', 'fortran_order': False, 'shape': (2, 3), }";
  header.resize(117, ' ');
  EXPECT_EQ(output_of(command + "x.npy && cat x.npy"),
            "\x93NUMPY\1\0\x76\0"s + header + "\n" + raw);

  header = R"({"tensor":{"dtype":"F16","shape":[2,3],"data_offsets":[0,12]}}  )";
  EXPECT_EQ(output_of(command + "x.safetensors && cat x.safetensors"),
            "\x40\0\0\0\0\0\0\0"s + header + raw);
}

TEST_F(CommandOutput, ChunksJoinUp) {
  const auto draw = [](const sr::Shape& shape, const sr::Strides& strides) {
    return sr::Generator(sr::Gpu::named("t4"), 1)
        .draw(sr::Uniform{}, sr::DType::float64, shape, strides);
  };
  const std::string command = "shardrand rand --seed 1 --gpu t4 --dtype float64 -o - ";
  EXPECT_TRUE(output_of(command + "--shape 2,2200000") ==
              bytes_of(draw({2, 2200000}, {2200000, 1})));
  EXPECT_TRUE(output_of(command + "--shape 3,1500,1501 --strides 1,3,4500 --slice 1,7:") ==
              bytes_of(draw({3, 1500, 1501}, {1, 3, 4500}).slice({{1, 2}, {7}})));
}

TEST_F(CommandOutput, Summaries) {
  EXPECT_EQ(output_of("shardrand randn --seed -1 --offset 4 --shape 1073741825 --gpu a100 "
                      "--dry-run --json -o x.npy"),
            R"({"shape":[1073741825],"dtype":"float32","seed":18446744073709551615,)"
            R"("offset":4,"next_offset":9720,"gpu":"nvidia:108:2048","torch":"2.14",)"
            R"("math":"gpu","tolerance":null,"inferred":[]})"
            "\n");
  EXPECT_EQ(files(), Names{});
  EXPECT_EQ(output_of("shardrand plan --shape 5,5 --mesh 2,2 --placements S0,S1 --rank 3 --json"),
            R"({"ranks":[{"rank":3,"coordinate":[1,1],"local_shape":[2,2],)"
            R"("start_increment":28,"end_increment":28}],"overlaps":[3],)"
            R"("collisions":[{"rank":3,"other_rank":0,"ops_later":1}]})"
            "\n");
  EXPECT_NE(output_of("shardrand rand --help").find("--single-device"), std::string::npos);
}

TEST_F(CommandOutput, ListsGpus) {
  EXPECT_EQ(output_of("shardrand gpus | grep -c ' nvidia \\| amd '"),
            std::to_string(sr::Gpu::names().size()) + "\n");
  const auto names = [&](const std::string& word) {
    return output_of("shardrand gpus " + word + " | awk 'NF == 5 && NR > 1 { printf $1 FS }'");
  };
  EXPECT_EQ(names("4090"), "rtx-4090 rtx-4090d rtx-4090-laptop ");
  EXPECT_EQ(names("'NVIDIA GeForce RTX 3080'"), "rtx-3080-10gb rtx-3080-12gb ");
  EXPECT_EQ(names("AMD"), names("| grep 'vendor\\| amd '"));
  EXPECT_EQ(output_of("shardrand gpus mi300a --json"),
            R"([{"name":"mi300a","vendor":"amd","multiprocessors":228,)"
            R"("threads_per_multiprocessor":2048,"wave":466944,)"
            R"("inferred":["threads_per_multiprocessor"]}])"
            "\n");
  EXPECT_EQ(shell("shardrand gpus voodoo").status, 1);
}

TEST_F(CommandOutput, RefusesANameThatPromisesAnotherFormatOrDType) {
  const std::string command = "shardrand rand --seed 1 --shape 6 -o ";
  for (const std::string name : {"x.pt", "x.PTH", "x.npz", "x.csv", "x.h5", "x.npy.gz", "x.txt",
                                 "x.f16", "x.int64.bin", "x.pth.1"}) {
    write(name, "kept");
    const Outcome outcome = shell(command + name);
    EXPECT_EQ(outcome.status, 2) << name;
    EXPECT_EQ(read_file(path(name)), "kept");
    EXPECT_NE(outcome.err.find(".npy or .safetensors"), std::string::npos) << name;
  }
  for (const std::string name :
       {"x", "x.bin", "x.f32", "x.3", "x.v2.bin", "x.npy", "a.b.safetensors"}) {
    EXPECT_EQ(output_of(command + name + " && " += command + name), "") << name;
  }
}

TEST_F(CommandOutput, NeverReplacesACheckpoint) {
  const std::string header = R"({"w":{"dtype":"U8","shape":[8],"data_offsets":[0,8]}})";
  const std::string weights =
      static_cast<char>(header.size()) + std::string(7, '\0') + header + "12345678";
  for (const auto& [name, contents] : {std::pair{"pytorch_model.bin", "PK\3\4" + weights},
                                       {"old.bin", "\x80\2\x8a\n" + weights},
                                       {"model.safetensors", weights},
                                       {"model", weights}}) {
    write(name, contents);
    const Outcome outcome = shell("shardrand rand --seed 1 --shape 6 -o "s + name);
    EXPECT_NE(outcome.err.find("would be lost"), std::string::npos) << name;
    EXPECT_EQ(read_file(path(name)), contents);
  }
}

TEST_F(CommandOutput, NeedsAGpuJustWhereItsSizeMatters) {
  for (const std::string command :
       {"rand --seed 0 --shape 6145", "randn --seed 0 --shape 512,1024 -o x.npy",
        "rand --seed 0 --shape 3073 --dtype cfloat",
        "rand --seed 0 --shape 100000 --slice :4 --json",
        "rand --seed 0 --shape 100000 --slice 6144", "rand --seed 0 --shape 2**30 --slice :4",
        "dropout-mask --seed 0 --shape 24580", "randperm --seed 0 --shape 6145",
        "plan --shape 40961 --mesh 2 --placements S0 --single-device"}) {
    const Outcome outcome = shell("shardrand " + command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_NE(outcome.err.find("--gpu: is required"), std::string::npos) << command;
  }
  EXPECT_EQ(files(), Names{});
  for (const std::string command :
       {"rand --seed 0 --shape 6144", "rand --seed 0 --shape 100000 --slice :6144",
        "dropout-mask --seed 0 --shape 24576",
        "rand --seed 0 --shape 12288 --mesh 2 --placements S0 --rank 0",
        "rand --key 1 --shape 100000",
        "attention-mask --kernel flash --p 0.3 --seed 5 --shape 3,5,370,450"}) {
    const std::string values = output_of("shardrand " + command + " -o -");
    EXPECT_TRUE(values == output_of("shardrand " + command + " -o - --gpu orin-4sm")) << command;
    EXPECT_TRUE(values == output_of("shardrand " + command + " -o - --gpu b200")) << command;
  }
}

TEST_F(CommandOutput, ASummarySaysWhatIsNotExact) {
  for (const auto& [command, end] : std::vector<std::pair<std::string, std::string>>{
           {"randn --seed 0 --gpu mi300x", R"("tolerance":"2e-6 times std)"},
           {"randn --seed 0 --math portable", R"("tolerance":"2e-6 times std)"},
           {"rand --seed 0 --gpu mi300x --dtype half", R"("tolerance":"rarely)"},
           {"rand --seed 0 --gpu mi300x", R"("tolerance":null)"},
           {"geometric --p 0.1 --seed 0 --dtype double", R"("tolerance":"a count)"},
           {"randn --key 0", R"("tolerance":"epsilon)"},
           {"randn --seed 0 --gpu a30", R"("tolerance":null,"inferred":[]})"}}) {
    EXPECT_NE(output_of("shardrand " + command + " --shape 9 --json").find(end), std::string::npos)
        << command;
  }
  for (const std::string command : {"rand", "randperm"}) {
    EXPECT_NE(output_of("shardrand " + command + " --seed 0 --gpu a30 --shape 200000 --json")
                  .find(R"("inferred":["multiprocessors","threads_per_multiprocessor"])"),
              std::string::npos);
  }
}

TEST_F(CommandOutput, KeepsLinksModesPipesAndAppends) {
  const std::string command = "shardrand rand --seed 1 --shape 5 -o ";
  const std::string raw = output_of(command + "-");
  EXPECT_EQ(output_of("echo old >real; chmod 640 real; ln -s real link; " + command +
                      "link && test -L link && stat -c %a real && cat real"),
            "640\n" + raw);
  EXPECT_EQ(output_of("mkfifo pipe; cat pipe & " + command + "pipe && wait && test -p pipe"), raw);
  EXPECT_EQ(output_of("echo kept >log; " + command + "/dev/stdout >>log && cat log"),
            "kept\n" + raw);
}

class CommandFaults : public InTemporaryFolder {
 protected:
  CommandFaults() { write("x.npy", "old"); }

  void expect_failure(const std::string& script, int status, const std::string& message) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, status) << script;
    EXPECT_NE(outcome.err.find(message), std::string::npos) << script << "\n" << outcome.err;
    EXPECT_EQ(files(), Names{"x.npy"}) << script;
    EXPECT_EQ(read_file(path("x.npy")), "old") << script;
  }

  const std::string rand_ = "shardrand rand --seed 1 --gpu a100 ";
};

TEST_F(CommandFaults, AFullDisk) {
  expect_failure("ulimit -f 64; " + rand_ + "--shape 100000 -o x.npy", 1, "File too large");
  expect_failure(rand_ + "--shape 100000000000000000 -o x.npy", 1, "are free");
  expect_failure(rand_ + "--shape 10 -o /dev/full", 1, "No space left");
  expect_failure(rand_ + "--shape 10 --json >/dev/full", 1, "No space left");
  expect_failure(rand_ + "--shape 10 -o missing/x.npy", 1, "No such file");
}

TEST_F(CommandFaults, AClosedPipe) {
  expect_failure(rand_ + "--shape 1000000000000 -o - | head -c 8 >/dev/null", 1, "Broken pipe");
}

TEST_F(CommandFaults, ASignalWhileWriting) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGALRM, SIGKILL}) {
    // A stepped slice is slow, so the signal comes long before the end.
    expect_failure(
        "(until ls -l /proc/$$/fd | grep -q \"$PWD/\"; do kill -0 $$ || exit; sleep 0.01; done; "
        "kill -" +
            std::to_string(signal) + " $$) & exec " + rand_ +
            "--shape 100000000000 --slice ::1000 --threads 1 -o x.npy",
        128 + signal, "");
  }
}

TEST_F(CommandFaults, AMissingGpuIsNeverACpuFallback) {
  for (const std::string backend : {"cuda", "hip"}) {
    expect_failure("CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1 " + rand_ +
                       "--shape 4 -o x.npy --backend " + backend,
                   1, "--backend " + backend);
  }
}

#ifndef SHARDRAND_SANITIZED  // sanitizers need memory of their own

TEST_F(CommandFaults, InputPastTheLimitsIsRefusedUnderAMemoryCap) {
  const std::string capped = "ulimit -v 262144 -t 2; shardrand ";
  expect_failure(capped + "plan --shape 8 --mesh 100000,100000 --placements S0,S0", 2, "--mesh");
  expect_failure(capped + "randperm --seed 1 --shape 1000000000000 -o x.npy", 2, "--shape");
  expect_failure(capped + "rand --seed 1 --gpu t4 --shape 6x6x6x6x6x6x6x6x6x6x6x6x6x6x6x6", 2,
                 "--output");
  expect_failure(capped + "randperm --seed 1 --gpu t4 --shape 100000000 -o x.npy", 1,
                 "out of memory");
}

TEST_F(CommandFaults, OneRanksOffsetsNeedNoGpuWhereOverlapsDo) {
  const std::string plan = "shardrand plan --shape 130,119,87 --mesh 2,2 --placements S0,S0";
  expect_failure(plan, 2, "--gpu");
  const std::string json = output_of(plan + " --rank 3 --json");
  EXPECT_NE(json.find(R"("end_increment":1345892)"), json.npos);
  EXPECT_EQ(json.find("overlaps"), json.npos);
}

TEST_F(CommandOutput, FourGiBTakeUnder128MiB) {
  const Outcome outcome = shell("shardrand rand --seed 1 --gpu t4 --shape 1073741824 -o - | wc -c");
  EXPECT_EQ(outcome.out, "4294967296\n");
  EXPECT_LT(outcome.peak_kib, 128 * 1024);
}

#endif

}  // namespace
