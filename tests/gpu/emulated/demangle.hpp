#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

inline std::string demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}
