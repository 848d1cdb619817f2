// A loadable back end that needs no GPU runtime. It claims to be built from STAMP, if that is set.
#include "module_stamp.hpp"
#include "runtime/gpu_module.hpp"

namespace {

namespace sr = shardrand;

class MockRuntime final : public sr::runtime::GpuRuntime {
 public:
  [[nodiscard]] sr::Gpu gpu(int device) const override { return {sr::Vendor::amd, device, 256}; }
  void enqueue(const sr::runtime::Backend& /*backend*/, const sr::detail::Plan& /*plan*/,
               const sr::detail::Inputs& /*inputs*/, const sr::View& /*out*/) const override {}
  void enqueue(const sr::runtime::Backend& /*backend*/,
               const std::vector<const sr::detail::Plan*>& /*plans*/,
               const std::vector<sr::View>& /*views*/) const override {}
  void enqueue(const sr::runtime::Backend& /*backend*/, const sr::detail::Multinomial& /*op*/,
               const sr::View& /*out*/) const override {}
  void enqueue_advance(const sr::runtime::Backend& /*backend*/, const sr::StateTensors& /*state*/,
                       std::uint64_t /*increment*/) const override {}
  void compute_and_copy(const sr::runtime::Backend& /*backend*/, const sr::detail::Plan& /*plan*/,
                        const sr::View& /*out*/) const override {}
};

}  // namespace

#ifdef STAMP
const char* shardrand_module_stamp() { return STAMP; }
#endif

const sr::runtime::GpuRuntime* shardrand_module_runtime() {
  static const MockRuntime runtime;
  return &runtime;
}
