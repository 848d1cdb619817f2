// What a fill on another device leaves behind, on the emulated runtime's model of CUDA contexts.
#include <gtest/gtest.h>

#include <set>

#include "on_device.hpp"
#include "shardrand/keys.hpp"

namespace {

namespace sr = shardrand;
using emulated::machine;
using sr::runtime::Backend;

class Visit : public testing::Test {
 protected:
  void SetUp() override { emulated::install(std::vector(4, sr::Gpu::named("nvidia:1:256"))); }
  void TearDown() override { emulated::install(); }

  void fill_on(int device, const sr::Draw& part, const sr::View& out) const {
    runtime.enqueue({Platform::vendor, 0, device}, sr::detail::plan_of(part), {}, out);
  }

  const sr::runtime::VendorRuntime<Platform> runtime{};
  const sr::Draw draw = sr::draw(sr::Key{}, sr::Uniform{}, sr::DType::float32, {4});
  float values[4] = {};
  const sr::View view{values, {4}};
};

TEST_F(Visit, ANewThreadGetsNoContextOnAnotherDevice) {
  static_cast<void>(runtime.gpu(2));
  fill_on(3, draw, view);
  machine.launch_status = emulated::Status::no_kernel_image;
  EXPECT_THROW(fill_on(3, draw, view), sr::Error);
  EXPECT_EQ(machine.contexts, std::set{3});
  EXPECT_EQ(machine.current, 0);
  EXPECT_FALSE(machine.bound);
}

TEST_F(Visit, AThreadGetsItsOwnContextBack) {
  must(Platform::set_device(1));
  fill_on(3, draw, view);
  EXPECT_EQ(machine.launches.at(0).device, 3);
  EXPECT_EQ(machine.contexts, (std::set{1, 3}));
  EXPECT_EQ(machine.current, 1);
  EXPECT_TRUE(machine.bound);
}

TEST_F(Visit, ManagedMemoryIsFilledOnTheDeviceThatOwnsIt) {
  machine.owners[values] = 2;
  fill_on(Backend::device_of_memory, draw, view);
  EXPECT_EQ(machine.launches.at(0).device, 2);
  EXPECT_EQ(machine.contexts, std::set{2});
}

TEST_F(Visit, OnlyEmptyMemoryMayHaveNoOwner) {
  EXPECT_THROW(fill_on(Backend::device_of_memory, draw, view), sr::Error);
  fill_on(Backend::device_of_memory, draw.slice({{0, 0}}), {values, {0}});
  EXPECT_TRUE(machine.contexts.empty());
}

}  // namespace
