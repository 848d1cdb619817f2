#include "cli.hpp"

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "io/text.hpp"
#include "output_file.hpp"
#include "parameter_options.hpp"

namespace shardrand::cli {
namespace {

struct Group {
  std::string_view title;  // empty hides the options from --help
  std::vector<OptionHelp> options;
};

const OptionHelp shape{"shape", "SIZES", "Of the whole tensor, like 4,1024; \"\" is a scalar"};
const OptionHelp dtype{"dtype", "DTYPE", "PyTorch's name, like float32 or bfloat16"};
const OptionHelp strides{"strides", "STEPS", "Its strides in elements; output stays row-major"};
const OptionHelp gpu{"gpu", "NAME",
                     "See `shardrand gpus`; or nvidia:SMS:THREADS. Large tensors need it"};
const OptionHelp host{"host", "x86|arm", "PyTorch's CPU generator on such a machine, and no GPU's"};
const OptionHelp torch{"torch", "VERSION", "The PyTorch whose rules apply (2.14)"};
const OptionHelp math{"math", "gpu|portable", "The GPU's own bits, or faster arithmetic (gpu)"};
const OptionHelp slice{"slice", "RANGES", "Only this part, like 0:4,:,8:16"};
const OptionHelp mesh{"mesh", "SIZES", "The device mesh, like 4,2"};
const OptionHelp placements{"placements", "LIST", "One per mesh dim: R, P, S0 or SS0:2"};
const OptionHelp rank{"rank", "N", "Only this rank, counted row-major over the mesh"};
const OptionHelp single_device{"single-device", "", "Shards are parts of the unsharded tensor"};
const OptionHelp output{"output", "FILE", ".npy, .safetensors, or .bin for raw bytes; - is stdout"};
const OptionHelp json{"json", "", "Print only a JSON summary"};
const OptionHelp key{"key", "KEY", "A stateless key: SEED, SEED,OFFSET, or a file of keys"};
const OptionHelp entry{"name", "ENTRY", "Which of the file's entries, if it has several"};
const OptionHelp fold{"fold-in", "N,...", "Fold these numbers into the key, in order"};
const OptionHelp backend{"backend", "cpu|cuda|hip", "Where to compute (cpu)"};
const OptionHelp threads{"threads", "N", "At most this many CPU threads (all)"};

const Group generator{"Generator",
                      {{"seed", "N", "As in torch.manual_seed"},
                       {"offset", "N", "In words; on a GPU, a multiple of 4 (0)"},
                       {"state", "STATE", "What get_rng_state() gave: a file, or as printed"},
                       {"device", "N", "Whose state, if --state holds those of several GPUs"},
                       entry}};
const Group profile{"Whose numbers", {gpu, host, torch, math}};
const Group part{"Part", {slice, mesh, placements, rank, single_device}};

/// Puts dashes before an option's name, or before a message that starts with it. An operand goes by
/// its place, and has none.
std::string as_typed(const std::string& text) {
  const std::string name = text.substr(0, text.find(':'));
  const bool is_operand = name == "A" || name == "B" || name == "tensor" || name == "word";
  return is_operand ? text : "--" + text;
}

class CommandLine {
 public:
  explicit CommandLine(const io::ArchiveReader& read_archive) : options_(read_archive) {
    app_.set_version_flag("--version", "shardrand " SHARDRAND_RELEASE);
    app_.footer("Example: shardrand randn --seed 7 --shape 4,64,64 --gpu l4 -o latent.npy");
    app_.get_formatter()->column_width(32);
    app_.require_subcommand(0, 1);
    add_drawing_commands();
    add("key", "Derive stateless keys: key, fold_in, split", run_key,
        {{"Options", {key, entry, fold, {"split", "N", "Then split into N keys"}, output, json}}});
    add("plan", "Each rank's shard and offsets, and which streams overlap", run_plan,
        {{"Layout", {shape, mesh, placements, rank, single_device}},
         {"Options", {dtype, gpu, torch, json}}});
    add("diff", "The first draw at which two traces of shardrand.torch part, and why", run_diff,
        {{"Traces", {{"A", "FILE", "One run's, or one rank's"}, {"B", "FILE", "The other's"}}},
         {"Options", {json}}});
    add_identify();
    add("gpus", "The GPUs that are known by name", run_gpus,
        {{"Options", {{"word", "TEXT", "Only those that it fits, like 4090 or amd"}, json}}});
    add_bench();
    add("verify", "Check that every back end gives the right bits on this machine", run_verify,
        {{"Options",
          {{"backend", "cpu|cuda|hip", "Only this one, which must run (all that can)"},
           {"only", "CHECK", "Only this check, or this group of them"},
           threads}}});
  }

  void execute(const std::vector<std::string>& arguments) {
    require_command(arguments);
    try {
      app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForVersion& version) {
      print(version.what() + std::string("\n"));
    } catch (const CLI::Success&) {
      print(app_.help());
    }
  }

 private:
  void add_drawing_commands() {
    const Group result{
        "Output",
        {output, json, {"dry-run", "", "Do the arithmetic, and draw nothing"}, backend, threads}};
    for (const runtime::DistributionRow& row : runtime::distribution_table()) {
      Group source = generator;
      if (row.takes_keys()) source.options.insert(source.options.end(), {key, fold});
      add(row.command, row.help, [&row](const Options& options) { run_distribution(row, options); },
          {{"Parameters", parameter_options(row)},
           source,
           {"Tensor", {shape, dtype, strides}},
           profile,
           part,
           result});
    }
    // Accepted here only to be refused with the reason.
    const Group unsupported{"", {slice, mesh, placements, rank, single_device, strides}};
    add("randperm", "A permutation of 0 to N - 1: torch.randperm", run_randperm,
        {generator,
         {"Tensor", {{"shape", "N", "The length"}, dtype}},
         profile,
         result,
         unsupported});
  }

  void add_identify() {
    add("identify", "Find the call of rand or randn that made a tensor", run_identify,
        {{"Options",
          {{"tensor", "FILE", ".npy or .safetensors; from pip, also torch.save's"},
           entry,
           {"seed", "N|START:STOP", "The seeds to try (those below 2^32)"},
           {"offset", "N|START:STOP", "The offsets to try (the more, the fewer seeds)"},
           {"gpu", "NAME", "Only this one (any)"},
           {"host", "x86|arm", "Only PyTorch's CPU generator on such a machine"},
           {"json", "", "Print JSON"},
           threads}},
         {"If it is one rank's shard",
          {mesh,
           placements,
           {"shape", "SIZES", "Of the whole tensor (equal shards)"},
           {"rank", "N", "Only this one (any)"}}}});
  }

  void add_bench() {
    Group source = generator;
    source.options.insert(source.options.end(), {key, fold});
    add("bench", "Measure this machine, beside memset and the vendor's generator", run_bench,
        {{"Options",
          {backend,
           threads,
           {"sampler", "NAME", "A subcommand, like randn (the common ones)"},
           {"json", "", "Print JSON in place of the table"},
           {"plot", "FILE.svg", "Also draw throughput against size"}}},
         {"Tensor; without --shape, a sweep of sizes",
          {shape,
           dtype,
           {"strides", "STEPS", "Its strides in elements; memory takes their order"}}},
         part,
         {"Whose numbers",
          {{"gpu", "NAME", "See `shardrand gpus` (the one that runs, or else h100-sxm)"},
           torch,
           math}},
         source,
         {"Parameters, as in the sampler's own --help", all_parameter_options()}});
  }

  void add(std::string_view name, std::string_view help,
           const std::function<void(const Options&)>& action, const std::vector<Group>& groups) {
    CLI::App* command = app_.add_subcommand(std::string(name), std::string(help));
    for (const Group& group : groups) {
      for (const OptionHelp& option : group.options) {
        add_option(*command, option)->group(std::string(group.title));
      }
    }
    command->final_callback([this, action] { action(options_); });
  }

  CLI::Option* add_option(CLI::App& command, const OptionHelp& option) {
    const std::string name(option.name);
    const std::string flags = name == "output" ? "-o,--output" : as_typed(name);
    if (option.value.empty()) {
      return command.add_flag_callback(
          flags, [this, name] { options_.set(name, ""); }, option.help);
    }
    const auto store = [this, name](const CLI::results_t& values) {
      if (values.back().rfind("--", 0) == 0) refuse(name, "expected a value, got ", values.back());
      options_.set(name, values.back());
      return true;
    };
    return command.add_option(flags, CLI::callback_t(store), option.help)
        ->type_name(std::string(option.value));
  }

  void require_command(const std::vector<std::string>& arguments) const {
    const std::string first = arguments.empty() ? "" : arguments[0];
    if (first == "-h" || first == "--help" || first == "--version") return;
    std::string names;
    for (const CLI::App* command : app_.get_subcommands({})) {
      if (command->get_name() == first) return;
      names += (names.empty() ? "" : ", ") + command->get_name();
    }
    throw CLI::ValidationError("expected a command (" + names + ") or --help, got \"" + first +
                               '"');
  }

  CLI::App app_{"PyTorch's GPU random streams, shard by shard, on any machine.", "shardrand"};
  Options options_;
};

/// CLI11 would read `--shape=` as waiting for the next argument.
std::vector<std::string> with_empty_values_split(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) {
    std::string& argument = arguments.emplace_back(argv[i]);
    if (argument.rfind("--", 0) != 0 || argument.find('=') != argument.size() - 1) continue;
    argument.pop_back();
    arguments.emplace_back();
  }
  return arguments;
}

int report(int status, const std::string& message) {
  std::fprintf(stderr, "shardrand: %s\n", io::printable(message).c_str());
  return status;
}

}  // namespace

int run(int argc, const char* const* argv, const io::ArchiveReader& read_archive) {
  constexpr int failed = 1;
  constexpr int bad_input = 2;
  // These become errors from write(), after which an unfinished file can be removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    CommandLine(read_archive).execute(with_empty_values_split(argc, argv));
    return 0;
  } catch (const CLI::ParseError& error) {
    return report(bad_input, error.what());
  } catch (const Error& error) {
    return error.kind() == Error::Kind::argument
               ? report(bad_input, as_typed(error.what()))
               : report(failed, std::string("--backend ") + error.what());
  } catch (const std::bad_alloc&) {
    return report(failed, "out of memory");
  } catch (const std::exception& error) {
    return report(failed, error.what());
  }
}

}  // namespace shardrand::cli
