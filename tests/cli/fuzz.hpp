#pragma once

#include <string_view>

/// Runs one input of the fuzzer. False if it was refused.
bool accepts(std::string_view input);
