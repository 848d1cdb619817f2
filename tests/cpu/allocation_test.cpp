#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "shardrand/cpu.hpp"

namespace {
int allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

TEST(Allocation, NoneForASmallDrawAndFill) {
  namespace sr = shardrand;
  sr::Generator generator(sr::Gpu::named("a100"), 0);
  float values[64];
  ASSERT_GT(allocations, 0);
  allocations = 0;
  sr::rand(sr::Cpu{}, generator, {values, {64}});
  sr::randn(sr::Cpu{}, generator, {values, {8, 8}, {1, 8}});
  EXPECT_EQ(allocations, 0);
}
