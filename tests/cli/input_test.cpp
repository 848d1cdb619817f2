#include "command_input.hpp"
#include "helpers.hpp"

namespace {

using namespace std::string_literals;

TEST_F(CommandInput, PastedShapes) {
  expect_same("rand --seed 1 --shape", {{"'(1, 16, 8)'", "1,16,8"},
                                        {"1x16x8", "1,16,8"},
                                        {"'2 × 3'", "2,3"},
                                        {"'torch.Size([1, 16, 8])'", "1,16,8"},
                                        {"'[2 3]'", "2,3"},
                                        {"'(4,)'", "4"},
                                        {"1_000", "1000"},
                                        {"1e3", "1000"},
                                        {"1.5E+1x2**3", "15,8"},
                                        {"0x5", "0,5"},
                                        {"'torch.Size([])'", "''"},
                                        {"'()'", "''"}});
  expect_same("rand", {{"--shape= --seed=1", "--shape '' --seed 1"}});
}

TEST_F(CommandInput, PastedNamesAndNumbers) {
  expect_same("rand --shape 6",
              {{"--seed=-1", "--seed 18446744073709551615"},
               {"--seed -9223372036854775808", "--seed 9223372036854775808"},
               {"--seed 0x2a --offset 0X10", "--seed 42 --offset 16"},
               {"--seed 1e18 --offset 2**4", "--seed 1000000000000000000 --offset 16"},
               {"--seed 010", "--seed 10"}});
  expect_same("rand --shape 6 --seed 1", {{"--dtype torch.bfloat16", "--dtype bfloat16"},
                                          {"--dtype bf16", "--dtype bfloat16"},
                                          {"--dtype half", "--dtype float16"},
                                          {"--dtype FP32", ""},
                                          {"--gpu 'NVIDIA H100 80GB HBM3'", ""},
                                          {"--gpu 'Tesla T4'", "--gpu nvidia:40:1024"},
                                          {"--torch 2.11.0+cu128", "--torch 2.11"},
                                          {"--high 1_000.2_5", "--high 1000.25"},
                                          {"--low -1e0 --high +2.", "--low=-1 --high=2"}});
}

TEST_F(CommandInput, PastedPlacements) {
  expect_same("rand --seed 1 --shape 8,6 --mesh 2,2 --rank 3 --placements",
              {{"'(_StridedShard(dim=0, sf=2), Shard(dim=0))'", "SS0:2,S0"},
               {"'_StridedShard(split_factor=2, dim=1),S(0)'", "SS1:2,S0"},
               {"'[_S(0, 2), Partial(sum),]'", "SS0:2,P"},
               {"'[Shard(0), Replicate()]'", "S0,R"},
               {"'S(0),R'", "S0,R"},
               {"'RS(0)'", "R,S0"},
               {"'_S(0, 2)S(0)'", "SS0:2,S0"},
               {"\"['s0', 'r']\"", "S0,R"},
               {"'Shard(-1),SS-2:3'", "S1,SS0:3"}});
}

TEST_F(CommandInput, Subscripts) {
  expect_same(
      "rand --seed 1 --shape 4,5,6 --slice",
      {{"'[:2]'", "0:2,:,:"}, {"'..., -2:'", ":,:,4:6"}, {"'1:,...,:-1:1'", "1:4,0:5,0:5"}});
  EXPECT_EQ(output_of("shardrand rand --seed 0 --shape 2,2 --slice :,-1"),
            "tensor([0.5167, 0.9401])\n");
}

TEST_F(CommandInput, Traces) {
  const std::string draw =
      R"({"op": "rand", "shape": [3], "dtype": "float32", "seed": 1, "fingerprint": "0")";
  write("one", draw + ", \"offset\": 0}\r\n\n");
  write("later", draw + ", \"offset\": 4}");
  write("cut", draw + ", \"offset\": 0}\n" + draw);
  write("partial", draw + "}");
  write("deep", std::string(100000, '['));
  EXPECT_EQ(shell("shardrand diff one <(cat one)").status, 0);
  const Outcome parted = shell("shardrand diff one later");
  EXPECT_EQ(parted.status, 1);
  EXPECT_NE(parted.out.find("offset: 0 in A, 4 in B"), std::string::npos) << parted.out;
  write("spread", "{\n \"offset\": 0,\n" + draw.substr(1) + "\n}\n");
  EXPECT_EQ(shell("shardrand diff one spread").status, 0);
  write("hostile", draw + R"(, "offset": 4, "file": "\u001b[2J\u009b\u007f\u202e.py", "line": 1})");
  EXPECT_NE(shell("shardrand diff one hostile").out.find(R"(\x1b[2J\xc2\x9b\x7f\xe2\x80\xae.py:1)"),
            std::string::npos);
  EXPECT_EQ(shell("shardrand diff one hostile --json").out.find_first_of("\x1b\x9b\x7f\xe2"),
            std::string::npos);
  write("empty", "");
  EXPECT_EQ(shell("shardrand diff empty empty").status, 1);
  expect_bad_input({
      {"diff one", ": B: is required"},
      {"diff one one one", "not expected"},
      {"diff missing one", ": A: cannot read \"missing\": No such file"},
      {"diff . one", ": A: cannot read \".\": Is a directory"},
      {"diff one cut", "line 2 of \"cut\" is not a whole JSON object"},
      {"diff one partial", "has no \"offset\""},
      {"diff one deep", "nested too deeply"},
  });
}

TEST_F(CommandInput, KeysComposeThroughFiles) {
  EXPECT_EQ(output_of("shardrand key --key 42 --split 3 -o keys.npy"), "");
  const std::string batched = output_of("shardrand randn --key keys.npy --shape 3 -o -");
  EXPECT_EQ(batched.substr(8), output_of("shardrand randn --key 42 --fold-in 2 --shape '' -o -"));
  EXPECT_EQ(
      output_of("shardrand rand --key 7,1 --shape 4 --mesh 2 --placements S0 --rank 1"),
      output_of("shardrand rand --key 'tensor([7, 1], dtype=torch.uint64)' --shape 4 --slice 2:"));
  for (const std::string file : {"keys.safetensors", "keys"}) {
    EXPECT_EQ(output_of("shardrand key --key 42 --split 3 -o keys.safetensors; cp keys.safetensors "
                        "keys; shardrand randn --shape 3 -o - --key " +
                        file),
              batched);
  }
  expect_bad_input({{"key --key keys.npy -o keys.npy", "the file of --key"},
                    {"randn --shape 3 --key keys.npy -o ./keys.npy", "the file of --key"},
                    {"randn --key keys.npy --shape 4", "--key: expected a batch"},
                    {"rand --key -1 --shape 4", "--key"},
                    {"rand --key 1 --seed 1 --shape 4", "--seed: cannot be combined"},
                    {"rand --seed 1 --fold-in 1 --shape 4", "--fold-in: needs --key"},
                    {"key --key 1 --split 9999999999", "--split"}});
}

TEST_F(CommandInput, BadInputGetsOneLineThatNamesTheOption) {
  const std::string rand = "rand -o out.npy --seed 1 ";
  const std::string four = rand + "--shape 4 ";
  expect_bad_input({
      {"", "expected a command"},
      {"rnad", "rnad"},
      {"rand --shape 4", "--seed: is required"},
      {rand, "--shape: is required"},
      {four + "--std 1", "--std"},
      {four + "--seed 2", "--seed"},
      {four + "--offset 2", "--offset: expected a multiple of 4"},
      {four + "--offset -4", "--offset"},
      {four + "--offset 18446744073709551612", "--offset: expected to stay below 2^64"},
      {"rand --shape 4 --seed 18446744073709551616", "--seed"},
      {"rand --shape 4 --seed -9223372036854775809", "--seed"},
      {"rand --shape 4 --seed 1.5", "--seed"},
      {"rand --shape 4 --seed 1.23457E+11", "--seed"},
      {"rand --shape 4 --seed 2**64", "--seed"},
      {rand + "--shape 1.000", "--shape"},
      {rand + "--shape 1.25e1", "--shape"},
      {rand + "--shape 1e-1", "--shape"},
      {four + "--high 1_", "--high"},
      {four + "--device 0", "--device: needs --state"},
      {rand + "--shape 4,,4", "--shape"},
      {rand + "--shape 1,000", "--shape"},
      {rand + "--shape 4x", "--shape"},
      {rand + "--shape '(4'", "--shape"},
      {rand + "--shape -4", "--shape"},
      {rand + "--shape $'4\\nrows'", "--shape"},
      {rand + "--shape 4294967296,4294967296", "--shape: expected fewer than 2^63"},
      {rand + "--shape 1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "--shape: expected at most 16"},
      {four + "--dtype float8", "--dtype"},
      {four + "--dtype int32", "--dtype"},
      {four + "--dtype bfloat16", ".safetensors"},
      {four + "--gpu h100", "h100-sxm, h100-pcie"},
      {four + "--torch 2.99", "--torch"},
      {four + "--math fast", "--math"},
      {four + "--backend metal", "--backend"},
      {four + "--threads -1", "--threads"},
      {four + "--low 2", "--low"},
      {four + "--high one", "--high"},
      {four + "--strides 0", "--strides"},
      {four + "--slice 2:9", "--slice"},
      {rand + "--shape 2,2 --slice '[[0,1]]'", "--slice"},
      {"rand --seed 1 --shape 4 -o --json", "--output: expected a value"},
      {four + "--slice 4", "--slice"},
      {four + "--slice :,:", "--slice"},
      {four + "--rank 0", "--rank: needs --mesh"},
      {four + "--single-device", "--single-device: needs --mesh"},
      {four + "--mesh 2 --placements S0", "--rank: is required"},
      {four + "--mesh 2 --placements S0 --rank 2", "--rank"},
      {four + "--mesh 2 --placements S1 --rank 0", "--placements"},
      {four + "--mesh 2 --placements SS0 --rank 0", "--placements"},
      {four + "--mesh 2 --placements S0 --rank 0 --torch 2.9", "--torch"},
      {four + "--mesh 2 --placements S0 --rank 0 --slice :1", "--slice"},
      {"randn --seed 1 --shape 4 --std nan", "--std"},
      {"randint --seed 1 --shape 4", "--high: is required"},
      {"geometric --seed 1 --shape 4", "--p: is required"},
      {"randperm --seed 1 --shape 4 --slice :2", "--slice"},
      {"randperm --seed 1 --shape 4 --mesh 2", "--mesh"},
      {"randperm --seed 1 --shape 2,2", "--shape"},
      {"rand --seed 1 --shape 4 -o - --json", "--json"},
      {"plan --shape 4 --mesh 2", "--placements: is required"},
  });
}

}  // namespace
