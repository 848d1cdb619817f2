#include "verify/checks.hpp"

#include "verify/hash_check.hpp"
#include "verify/kernel_check.hpp"
#include "verify/model_checks.hpp"
#include "verify/multinomial_check.hpp"
#include "verify/other_checks.hpp"
#include "verify/sequence_checks.hpp"

namespace shardrand::cli {

std::vector<Check> checks_for(instruments::Device& device) {
  std::vector<Check> checks{{"hashes", [&] { return check_hashes(device); }}};
  for (const DistributionCase& sampler : verified_distributions) {
    checks.push_back({"kernels/" + std::string(sampler.name),
                      [&] { return KernelCheck(device, sampler).run(); }});
  }
  const auto add_tensor_op = [&](const char* name, auto op, const std::vector<float>& highest) {
    checks.push_back({name, [=, &device] { return check_tensor_op(device, op, highest); }});
  };
  add_tensor_op("bernoulli-of-tensor", TensorBernoulli{}, {1});
  add_tensor_op("poisson", Poisson{}, {6000});
  add_tensor_op("gamma", StandardGamma{}, {5});
  add_tensor_op("binomial", Binomial{}, {400, 1});
  add_tensor_op("rrelu", RReluNoise{}, {-1});
  if (device.facts().gpu) {
    checks.push_back({"multinomial", [&] { return check_gpu_multinomial(device); }});
  } else {
    checks.push_back({"multinomial", check_multinomial});
    checks.push_back({"triton", check_triton});
  }
  checks.push_back({"list", [&] { return check_list(device); }});
  checks.push_back({"state-tensors", [&] { return check_state_tensors(device); }});
  if (device.facts().gpu) checks.push_back({"graph", [&] { return check_graph(device); }});
  if (vendor_of(device) == Vendor::nvidia) {
    const std::vector<Check> models = model_checks(device, detail::gpu::SpecialFunctions{});
    checks.insert(checks.end(), models.begin(), models.end());
  }
  return checks;
}

}  // namespace shardrand::cli
