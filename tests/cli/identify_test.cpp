#include <csignal>

#include "cases.hpp"
#include "helpers.hpp"
#include "shell.hpp"

namespace {

using namespace std::string_literals;
using std::to_string;
using Texts = std::vector<std::string>;

template <class... Parts>
std::string joined(const Parts&... parts) {
  return (testing::Message() << ... << parts).GetString();
}

testing::AssertionResult holds(const std::string& text, const Texts& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == text.npos) return testing::AssertionFailure() << part << " in " << text;
  }
  return testing::AssertionSuccess();
}

class Identify : public InTemporaryFolder {
 protected:
  [[nodiscard]] std::string about(const std::string& draw, const std::string& hints = "",
                                  const std::string& file = "x.safetensors") const {
    return output_of("shardrand " + draw + " -o " + file + " && shardrand identify " + file + " " +
                     hints);
  }

  void expect_repeated(const std::string& json) const {
    const std::size_t start = json.find("shardrand ");
    ASSERT_NE(start, json.npos) << json;
    const std::string command = json.substr(start, json.find('"', start) - start);
    EXPECT_EQ(shell(command + " -o y.safetensors && cmp x.safetensors y.safetensors").status, 0)
        << command;
  }

  void expect_refused(const std::string& script, int status, const Texts& message) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, status) << script;
    EXPECT_TRUE(holds(outcome.err, message)) << script;
  }

  static std::string random_op(cases::Dice& dice) {
    return dice.one_of(Texts{"rand", "rand --low=-0.125 --high 0.125", "rand --low 2 --high 7.5",
                             "randn", "randn --std 0.02", "randn --mean=-1.5 --std 3"}) +
           " --dtype " + dice.one_of(Texts{"float32", "float16", "bfloat16", "float64"});
  }

  static std::string npy(const std::string& descr, const std::string& shape,
                         const std::string& data, const std::string& is_fortran = "False") {
    const std::string header =
        "{'descr': '" + descr + "', 'fortran_order': " + is_fortran + ", 'shape': " + shape + "}\n";
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
  }
};

TEST_F(Identify, FindsRandomDrawsAndRepeatsThem) {
  cases::Dice dice(18);
  for (int trial = 0; trial < 12; ++trial) {
    const std::string seed = to_string(dice.between(0, 60));
    const std::string offset = to_string(4 * dice.between(0, 40));
    const std::string gpu = dice.one_of(Texts{"gtx-1650-14sm", "a16", "t4", "radeon-8060s"});
    const std::string op = random_op(dice);
    const std::string draw = joined(op, " --seed ", seed, " --offset ", offset, " --gpu ", gpu,
                                    " --shape 3,", dice.between(10, dice.one_in(2) ? 300 : 20000));
    const std::string found = about(draw, "--json");
    EXPECT_TRUE(holds(found, {joined(R"({"matches":[{"sampler":")", op.substr(0, op.find(' ')),
                                     R"(","seed":)", seed, R"(,"offset":)", offset, ","),
                              '"' + gpu + '"', R"("exact":true)"}))
        << draw;
    expect_repeated(found);
  }
}

TEST_F(Identify, NamesTheRankAndSeedingOfRandomShards) {
  cases::Dice dice(81);
  for (int trial = 0; trial < 6; ++trial) {
    const std::string layout = " --shape 190,300 --mesh 2,3 --placements " +
                               dice.one_of(Texts{"S0,S1", "S1,S0", "SS0:3,S0", "R,S1"});
    const std::string rank = to_string(dice.between(1, 5));
    const bool single = trial % 2 == 0;
    const std::string draw = joined(random_op(dice), " --seed 3 --offset 8 --gpu a16 --rank ", rank,
                                    layout, single ? " --single-device" : "");
    const std::string found = about(draw, "--json" + layout);
    EXPECT_TRUE(holds(
        found, {R"("seed":3,"offset":8,)",
                R"("rank":)" + rank + R"(,"seeding":")" + (single ? "single-device" : "dtensor")}))
        << draw;
    expect_repeated(found);
  }
}

TEST_F(Identify, ListsRanksThatShareTheirValuesUnlessTheOffsetIsKnown) {
  const std::string layout = " --mesh 4 --placements S0";
  const std::string draw = "randn --seed 5 --shape 64,100 --rank 2" + layout;
  EXPECT_TRUE(holds(about(draw, layout), {"offset   0\nrank     2\nseeding  dtensor\n",
                                          "--shape 64,100", "rank 1, dtensor seeding, offset 1600",
                                          "rank 0, dtensor seeding, offset 3200"}));
  EXPECT_FALSE(holds(about(draw, "--offset 0" + layout), {"\nor "}));
}

TEST_F(Identify, SearchesTheRangesThatItIsGiven) {
  const std::string draw = "rand --seed=-2 --offset 40000000000 --shape 5000 --gpu t4";
  EXPECT_TRUE(holds(about(draw, "--seed=-2 --offset 39999999e3:40000001e3"),
                    {"seed     18446744073709551614\noffset   40000000000\n"}));
  EXPECT_TRUE(holds(about(draw, "--seed 18446744073709550000: --offset 4e10"), {"exact"}));
  EXPECT_TRUE(holds(about("randn --seed 9e12 --offset 4e5 --shape 99", "--seed 9e12"),
                    {"offset   400000\n"}));
  const Outcome missed = shell("shardrand identify x.safetensors --seed 9e12 --offset :4e5 --json");
  EXPECT_EQ(missed.status, 1);
  EXPECT_TRUE(holds(missed.out, {R"({"matches":[],)"}));
  EXPECT_TRUE(
      holds(missed.err, {"no match", "randn", "seed 9000000000000 at offsets 0 to 399996"}));
}

TEST_F(Identify, SaysWhatTheTensorShowsOfItsGpu) {
  const std::string draw = "randn --seed 1 --gpu ";
  EXPECT_TRUE(holds(about(draw + "a16 --shape 15361"), {"gpus     a16, a2\n"}));
  EXPECT_TRUE(holds(about(draw + "a16 --shape 15360"), {"too small to tell GPUs apart"}));
  EXPECT_TRUE(holds(about(draw + "a16 --shape 3", "--json"), {R"("wave":null)", "h100-sxm"}));
  EXPECT_TRUE(holds(about(draw + "nvidia:7:1280 --shape 20000"),
                    {"none that is known has its wave of 8960", "exact"}));
  expect_refused("shardrand identify x.safetensors --gpu t4", 1, {"begins like randn with seed 1"});
}

TEST_F(Identify, TellsCloseFromExactAndReadsToTheEnd) {
  EXPECT_TRUE(holds(about("randn --seed 1 --std 0.02 --shape 2000 --math portable"),
                    {"only close", "--std 0.02 "}));
  std::string values = output_of("shardrand rand --seed 1 --shape 1100000 --gpu t4 -o -");
  values[values.size() - 4000] ^= 1;
  write("nudged.npy", npy("<f4", "(1100000,)", values));
  EXPECT_TRUE(holds(output_of("shardrand identify nudged.npy"), {"only close"}));
  write("spoilt.npy",
        npy("<f4", "(1100000,)", values.replace(values.size() - 4000, 4, "\1\1\xC0\x7F")));
  expect_refused("shardrand identify spoilt.npy", 1, {"begins like rand with seed 1 at offset 0"});
}

TEST_F(Identify, RecoversParametersThatSixteenBitsHide) {
  for (const std::string op :
       {"randn --dtype bf16 --std 0.004082482904638631",
        "randn --dtype half --std 0.0015811388300841897", "rand --dtype half --high 20000"}) {
    expect_repeated(about(op + " --seed 3 --shape 300,300 --gpu a100", "--seed 3 --json"));
  }
}

TEST_F(Identify, FindsAnUnlistedGpuBesideAListedOneOfTheOtherVendor) {
  EXPECT_TRUE(holds(about("rand --seed 1 --shape 300,300 --gpu amd:24:2048"), {"exact", "amd:"}));
  const std::string mesh = " --mesh 2 --placements S0";
  EXPECT_TRUE(holds(about("rand --seed 5 --shape 1024,512 --gpu nvidia:98:2048 --rank 1" + mesh,
                          "--seed 5 --offset 0" + mesh),
                    {"exact", "rank     1"}));
}

TEST_F(Identify, ReadsFortranOrderWhicheverWayItWasDrawn) {
  const std::string rand = "shardrand rand --seed 4 --gpu t4 -o - ";
  write("in_place.npy", npy("<f4", "(30, 50)", output_of(rand + "--shape 1500"), "True"));
  EXPECT_TRUE(holds(output_of("shardrand identify in_place.npy"), {"30,50 --strides 1,30 "}));
  write("copied.npy",
        npy("<f4", "(30, 50)", output_of(rand + "--shape 50,30 --strides 1,50"), "True"));
  EXPECT_TRUE(holds(output_of("shardrand identify copied.npy"), {"30,50 --dtype"}));
}

TEST_F(Identify, FindsTheOrderThatAFileForgot) {
  for (const std::string layout :
       {"2,4,32,32 --strides 4096,1,128,4", "2,3,4,5,60 --strides 3600,1,900,180,3",
        "300,200 --strides 1,300"}) {
    EXPECT_TRUE(holds(about("randn --seed 77 --gpu t4 --shape " + layout),
                      {"seed     77\n", layout, "exact"}));
  }
}

TEST_F(Identify, FindsAnEmbeddingWithAPaddingRow) {
  for (const auto& [op, width, row] : {std::tuple{"randn", 64, 0},
                                       {"randn --std 0.02", 4096, 0},
                                       {"randn --mean 3", 768, 1},
                                       {"rand --low 1 --high 2", 300, 39}}) {
    const std::string shape = "40," + std::to_string(width);
    std::string values =
        output_of("shardrand "s + op + " --seed 9 --offset 8 --gpu t4 -o - --shape " + shape);
    std::fill_n(values.begin() + 4L * width * row, 4 * width, '\0');
    write("embedding.npy", npy("<f4", "(" + shape + ")", values));
    EXPECT_TRUE(
        holds(output_of("shardrand identify embedding.npy"),
              {"seed     9\noffset   8\n", "exact", "zeros in row " + std::to_string(row) + "\n"}))
        << op;
  }
}

TEST_F(Identify, PicksAnEntryByName) {
  const std::string header = R"({"__metadata__": {"format": "pt"},
      "bias": {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [0, 2]},
      "weight": {"dtype": "BF16", "shape": [10, 10], "data_offsets": [2, 202]}})";
  write("model", static_cast<char>(header.size()) + std::string(7, '\0') + header + "ab" +
                     output_of("shardrand randn --seed 6 --shape 100 --dtype bf16 -o -"));
  EXPECT_TRUE(holds(output_of("shardrand identify model --name weight"), {"seed     6\n"}));
  expect_refused("shardrand identify model --name w", 2, {"--name", R"("bias", "weight")"});
  expect_refused("shardrand identify model --name bias", 2, {"F8_E4M3"});
}

TEST_F(Identify, SaysWhatIsWrongWithAFile) {
  const std::string whole = output_of("shardrand rand --seed 1 --shape 99 -o x.npy && cat x.npy");
  const std::string entry =
      output_of("shardrand rand --seed 1 --shape 99 -o x.safetensors && cat x.safetensors");
  for (const auto& [contents, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "an empty one"},
           {whole.substr(0, 7), "truncated"},
           {whole.substr(0, 40), "truncated"},
           {whole.substr(0, 200), "truncated"},
           {entry.substr(0, 20), "truncated"},
           {entry.substr(0, 200), "truncated"},
           {"0.3990, 0.5167, 0.0249\n", "expected a file of NumPy"},
           {"PK\3\4" + whole, "converter"},
           {npy("<f4", "(0, 3)", ""), "empty tensor"},
           {npy("<f4", "(-1,)", ""), "shape"},
           {npy("<f4", "(100,)", std::string(400, '\0')), "the constant 0"},
           {npy("<f4", "(100,)", std::string(400, '\xFF')), "NaN"},
           {npy("<i4", "(100,)", std::string(400, '\0')), "got int32"},
           {npy("<f2", "(1,)", "\x12\x34"), "enough values"}}) {
    write("bad", contents);
    expect_refused("shardrand identify bad", 2, {"shardrand: tensor: ", message});
  }
  expect_refused("shardrand identify missing.npy", 2, {"No such file"});
  EXPECT_TRUE(holds(output_of("shardrand identify <(cat x.npy)"), {"seed     1\n"}));
  expect_refused("shardrand identify", 2, {"tensor: is required"});
  expect_refused("shardrand identify x.npy --seed 5:5", 2, {"--seed"});
  expect_refused("shardrand identify x.npy --offset 6", 2, {"--offset"});
  expect_refused("shardrand identify x.npy --mesh 2 --placements S0 --shape 7", 2, {"--shape"});
}

TEST_F(Identify, StopsAtCtrlC) {
  expect_refused(
      "shardrand rand --seed=-1 --shape 5000 -o x.npy; (sleep 0.3; kill -INT $$) & "
      "exec shardrand identify x.npy --seed 0: --offset 0 --threads 1",
      128 + SIGINT, {});
}

#ifndef SHARDRAND_SANITIZED  // sanitizers need memory of their own

TEST_F(Identify, ConfirmsInBoundedMemory) {
  const Outcome outcome =
      shell("shardrand randn --seed 1 --shape 2**25 --gpu l4 -o x.npy && shardrand identify x.npy");
  EXPECT_TRUE(holds(outcome.out, {"exact", "l4"}));
  EXPECT_LT(outcome.peak_kib, 64 * 1024);
}

#endif

}  // namespace
