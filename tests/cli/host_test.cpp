#include "shardrand/host.hpp"
#include "command_input.hpp"
#include "helpers.hpp"

namespace {

using HostCommand = CommandInput;

TEST_F(HostCommand, PrintsWhatPyTorchPrints) {
  EXPECT_EQ(output_of("shardrand rand --host x86 --seed 42 --shape 3"),
            "tensor([0.8823, 0.9150, 0.3829])\n");
  EXPECT_EQ(output_of("shardrand randperm --host arm --seed 42 --shape 5"),
            "tensor([2, 4, 3, 0, 1])\n");
}

TEST_F(HostCommand, OffsetsStatesAndPartsAgree) {
  shardrand::HostGenerator generator(shardrand::HostCpu::x86, 7);
  generator.discard(1001);
  const auto state = generator.state().to_bytes();
  write("state", {state.begin(), state.end()});
  const auto values_of = [&](const std::string& options) {
    return output_of("shardrand rand --host x86 -o - " + options);
  };
  const std::string second_half = values_of("--seed 7 --shape 2002").substr(4004);
  EXPECT_EQ(values_of("--seed 7 --offset 1001 --shape 1001"), second_half);
  EXPECT_EQ(values_of("--state state --shape 1001"), second_half);
  EXPECT_EQ(values_of("--seed 7 --shape 2,1001 --slice 1"), second_half);
  EXPECT_EQ(values_of("--seed 7 --shape 2002 --mesh 2 --placements S0 --rank 1 --single-device"),
            second_half);
  const std::string summary = output_of("shardrand randn --host x86 --seed 1 --shape 17 --json");
  EXPECT_NE(summary.find(R"("next_offset":33,"host":"x86")"), summary.npos) << summary;
}

TEST_F(HostCommand, BadInput) {
  write("gpu", std::string(16, '\0'));
  const std::string command = "rand --shape 4 -o out.npy --host x86 ";
  expect_bad_input(
      {{"rand --shape 4 --seed 1 --host mips", "x86 or arm"},
       {command + "--seed 1 --gpu l4", "--gpu: cannot be combined with --host"},
       {command + "--key 1", "--key: cannot be combined with --host"},
       {command + "--seed 1 --backend cuda", "--backend: expected cpu"},
       {command + "--state gpu", "torch.get_rng_state()"},
       {command + "--seed 1 --mesh 2 --placements S0 --rank 0", "--single-device: is required"},
       {"cauchy --shape 4 --seed 1 --host x86", "Cauchy"}});
}

TEST_F(HostCommand, IdentifyGivesACommandThatMakesTheTensorAgain) {
  for (const std::string call :
       {"randn --seed 3 --shape 4,65,63 --dtype half --host x86",
        "randn --seed 3 --shape 4096 --dtype half --std 0.02 --host x86 --torch 2.11",
        "randn --seed 5 --shape 5000 --host arm", "randn --seed 9 --shape 2,3 --host x86",
        "randn --seed 5 --shape 60,70 --strides 1,60 --dtype double --host x86",
        "rand --seed 2 --offset 333 --shape 5000 --low=-0.1 --high 0.1 --host x86"}) {
    const Outcome outcome = shell("set -e; shardrand " + call + " -o a.npy\n" +
                                  "shardrand identify a.npy | tee answer; grep -q '^host' answer\n"
                                  "$(sed -n 's/^command *//p' answer) -o b.npy; cmp a.npy b.npy");
    EXPECT_EQ(outcome.status, 0) << call << "\n" << outcome.out << outcome.err;
  }
}

TEST_F(HostCommand, IdentifyKeepsToItsRanges) {
  const std::string identify =
      "shardrand rand --seed 70000 --offset 9000001 --shape 5000 --host x86 -o a.npy && "
      "shardrand identify a.npy --host x86 --seed 69999:70001 --offset ";
  EXPECT_NE(output_of(identify + "0:9000002").find("offset   9000001\n"), std::string::npos);
  const Outcome missed = shell(identify + "0:9000001");
  EXPECT_EQ(missed.status, 1);
  EXPECT_NE(missed.err.find("the CPU's generator with seeds 69999 to 70000"), std::string::npos)
      << missed.err;
}

}  // namespace
