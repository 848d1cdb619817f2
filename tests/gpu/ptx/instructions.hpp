#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "syntax.hpp"

namespace ptx {

/// A register. A narrower value lies in its low bits, and the others mean nothing.
using Word = std::uint64_t;
using Action = std::function<void(Word* registers)>;

/// What a statement other than a jump does, given the register numbers of its operands. Empty if
/// there is no exact model of it here. Addresses, in every state space, are the host's.
Action action_of(const Statement& statement, const std::vector<std::size_t>& operands);

}  // namespace ptx
