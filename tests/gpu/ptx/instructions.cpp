#include "instructions.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "shardrand/detail/values/scalar.hpp"
#include "shardrand/dtype.hpp"

namespace ptx {
namespace {

namespace sr = shardrand;
using Operands = std::vector<std::size_t>;
using Signed = std::int64_t;

template <class T>
T read(Word word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <class T>
Word to_word(T value) {
  Word word = 0;
  std::memcpy(&word, &value, sizeof value);
  return word;
}

/// Writes `function` of the other operands, read as T, to the first.
template <class T, class Function>
Action compute(const Operands& operands, Function function) {
  Operands padded = operands;
  padded.resize(4);
  return [function, d = padded[0], a = padded[1], b = padded[2], c = padded[3]](Word* r) {
    if constexpr (std::is_invocable_v<Function, T>) {
      r[d] = to_word(function(read<T>(r[a])));
    } else if constexpr (std::is_invocable_v<Function, T, T>) {
      r[d] = to_word(function(read<T>(r[a]), read<T>(r[b])));
    } else {
      r[d] = to_word(function(read<T>(r[a]), read<T>(r[b]), read<T>(r[c])));
    }
  };
}

/// A type such as "s16" or "b64". Calling it gives a register's value, extended to 64 bits.
struct Type {
  explicit Type(const std::string& name)
      : kind(name[0]),
        bits(name == "pred" ? 1 : static_cast<unsigned>(std::stoi(name.substr(1)))) {}

  Word operator()(Word word) const {
    const unsigned spare = 64 - bits;
    return kind == 's' ? static_cast<Word>(static_cast<Signed>(word << spare) >> spare)
                       : word << spare >> spare;
  }
  [[nodiscard]] bool less(Word a, Word b) const {
    return kind == 's' ? read<Signed>((*this)(a)) < read<Signed>((*this)(b))
                       : (*this)(a) < (*this)(b);
  }

  char kind;
  unsigned bits;
};

/// The outcomes of comparing two numbers, as bits.
enum Outcome : unsigned { below = 1, equal = 2, above = 4, unordered = 8 };

unsigned outcomes_of(const std::string& comparison) {
  static const std::map<std::string, unsigned> ordered{{"lt", below},         {"le", below | equal},
                                                       {"eq", equal},         {"ne", below | above},
                                                       {"ge", above | equal}, {"gt", above}};
  return ordered.at(comparison.substr(0, 2)) | (comparison.back() == 'u' ? unordered : 0U);
}

/// Each hexadecimal digit of `choice` picks a byte of `high` and `low`, or with 8 added, its sign.
std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t choice) {
  std::uint32_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8, choice >>= 4) {
    const auto byte = static_cast<std::uint8_t>((Word{high} << 32 | low) >> 8 * (choice & 7));
    result |= ((choice & 8) == 0 ? byte : byte < 0x80 ? 0U : 0xFFU) << shift;
  }
  return result;
}

Action integer_action(const Statement& s, const Operands& o, Type t) {
  const std::string& name = s.opcode[0];
  if (s.has("hi") && name == "mul" && t.bits <= 32) {
    return compute<Word>(o, [t](Word a, Word b) { return t(a) * t(b) >> t.bits; });
  }
  if (name == "add" && s.has("cc") && t.bits == 64) {
    return [o](Word* r) {
      r[o[3]] = r[o[1]] > ~r[o[2]] ? 1 : 0;
      r[o[0]] = r[o[1]] + r[o[2]];
    };
  }
  if (s.has("cc") || s.has("hi") || s.has("sat")) return {};
  if (s.has("wide") && name == "mul")
    return compute<Word>(o, [t](Word a, Word b) { return t(a) * t(b); });
  if (s.has("wide")) return {};
  if (name == "add") return compute<Word>(o, [](Word a, Word b) { return a + b; });
  if (name == "addc") return compute<Word>(o, [](Word a, Word b, Word c) { return a + b + c; });
  if (name == "sub") return compute<Word>(o, [](Word a, Word b) { return a - b; });
  if (name == "mul") return compute<Word>(o, [](Word a, Word b) { return a * b; });
  if (name == "mad") return compute<Word>(o, [](Word a, Word b, Word c) { return a * b + c; });
  if (name == "neg") return compute<Word>(o, [](Word a) { return 0 - a; });
  if (name == "and") return compute<Word>(o, [](Word a, Word b) { return a & b; });
  if (name == "or") return compute<Word>(o, [](Word a, Word b) { return a | b; });
  if (name == "xor") return compute<Word>(o, [](Word a, Word b) { return a ^ b; });
  if (name == "not") return compute<Word>(o, [](Word a) { return ~a; });
  if (name == "min") return compute<Word>(o, [t](Word a, Word b) { return t.less(a, b) ? a : b; });
  if (name == "max") return compute<Word>(o, [t](Word a, Word b) { return t.less(a, b) ? b : a; });
  if (name == "shl") {
    return compute<Word>(
        o, [](Word a, Word by) { return read<unsigned>(by) < 64 ? a << (by & 63) : 0; });
  }
  if (name == "shr") {
    return compute<Word>(o, [t](Word a, Word by) {
      const Word sign = t.less(a, 0) ? ~Word{0} : 0;
      return read<unsigned>(by) < 64 ? ((t(a) ^ sign) >> (by & 63)) ^ sign : sign;
    });
  }
  if (name == "bfi") {
    return [o](Word* r) {
      const Word field = ((Word{1} << (r[o[4]] & 63)) - 1) << (r[o[3]] & 63);
      r[o[0]] = (r[o[1]] << (r[o[3]] & 63) & field) | (r[o[2]] & ~field);
    };
  }
  if (name == "prmt" && s.opcode.size() == 2) return compute<std::uint32_t>(o, permute_bytes);
  if (name == "setp") {
    return compute<Word>(o, [t, wanted = outcomes_of(s.opcode[1])](Word a, Word b) {
      return (wanted & (t.less(a, b) ? below : t.less(b, a) ? above : equal)) != 0;
    });
  }
  if (t.kind != 'u') return {};
  // A division that nvcc has hoisted out of its branch may be by zero, and goes unused.
  if (name == "div")
    return compute<Word>(o, [t](Word a, Word b) { return t(b) == 0 ? 0 : t(a) / t(b); });
  if (name == "rem")
    return compute<Word>(o, [t](Word a, Word b) { return t(b) == 0 ? 0 : t(a) % t(b); });
  return {};
}

namespace models = sr::detail::scalar;

sr::detail::Pair<float> sine_unit(float angle) {
  const auto [sine, cosine] = models::nvidia_sincos(models::nvidia_phase(std::fabs(angle)));
  return {std::signbit(angle) ? -sine : sine, cosine};
}

/// Without `.ftz`, the assembler squares its way to subnormal results.
float exp2_unit(float x) {
  if (x >= -126) return models::nvidia_exp2(x);
  return models::nvidia_exp2(x / 2) * models::nvidia_exp2(x / 2);
}

/// These have exact models.
Action approximate_action(const std::string& name, const Operands& o, Type type) {
  if (name == "rcp" && type.bits == 64) {
    return compute<double>(o, [](double a) { return models::nvidia_reciprocal(a); });
  }
  if (type.bits != 32) return {};
  if (name == "sin") return compute<float>(o, [](float a) { return sine_unit(a).first; });
  if (name == "cos") return compute<float>(o, [](float a) { return sine_unit(a).second; });
  if (name == "lg2")
    return compute<float>(o, [](float a) { return a == 0 ? -INFINITY : models::nvidia_log2(a); });
  if (name == "ex2") return compute<float>(o, exp2_unit);
  if (name == "div") {
    return compute<float>(o, [](float a, float b) { return a * models::nvidia_reciprocal(b); });
  }
  if (name == "rsqrt") return compute<float>(o, models::nvidia_rsqrt);
  return {};
}

template <class F>
Action float_action(const Statement& s, const Operands& o) {
  const std::string& name = s.opcode[0];
  if (s.has("approx")) return approximate_action(name, o, Type(s.opcode.back()));
  if (name == "setp" && s.opcode.size() == 3) {
    return compute<F>(o, [wanted = outcomes_of(s.opcode[1])](F a, F b) {
      return (wanted & (a < b ? below : a > b ? above : a == b ? equal : unordered)) != 0;
    });
  }
  if (s.opcode.size() != (s.has("rn") ? 3U : 2U)) return {};
  if (name == "add") return compute<F>(o, [](F a, F b) { return a + b; });
  if (name == "sub") return compute<F>(o, [](F a, F b) { return a - b; });
  if (name == "mul") return compute<F>(o, [](F a, F b) { return a * b; });
  if (name == "div") return compute<F>(o, [](F a, F b) { return a / b; });
  if (name == "fma") return compute<F>(o, [](F a, F b, F c) { return std::fma(a, b, c); });
  if (name == "min") return compute<F>(o, [](F a, F b) { return std::fmin(a, b); });
  if (name == "max") return compute<F>(o, [](F a, F b) { return std::fmax(a, b); });
  if (name == "neg") return compute<F>(o, [](F a) { return -a; });
  if (name == "abs") return compute<F>(o, [](F a) { return std::fabs(a); });
  if (name == "copysign") return compute<F>(o, [](F a, F b) { return std::copysign(b, a); });
  if (name == "rcp") return compute<F>(o, [](F a) { return 1 / a; });
  if (name == "sqrt") return compute<F>(o, [](F a) { return std::sqrt(a); });
  return {};
}

template <class Narrow>
Action narrowing_action(const Operands& o) {
  if (o.size() == 2) return compute<float>(o, [](float a) { return Narrow(a).bits; });
  return compute<float>(
      o, [](float high, float low) { return Word{Narrow(high).bits} << 16 | Narrow(low).bits; });
}

/// By way of long double, which holds every source exactly.
Action conversion_action(const Statement& s, const Operands& o) {
  using Exact = long double;
  static_assert(std::numeric_limits<Exact>::digits >= 64);
  const std::string& target = s.opcode[s.opcode.size() - 2];
  const std::string mode = s.opcode.size() == 3 ? "rn" : s.opcode[1];
  if (s.opcode.size() > 4 || (mode != "rn" && mode != "rni" && mode != "rzi" && mode != "rpi"))
    return {};
  if (target == "f16" || target == "f16x2") return narrowing_action<sr::Float16>(o);
  if (target == "bf16" || target == "bf16x2") return narrowing_action<sr::BFloat16>(o);
  const Type from(s.opcode.back());
  const Type to(target);
  if (from.kind != 'f' && to.kind != 'f')
    return compute<Word>(o, [=](Word a) { return to(from(a)); });
  if (from.kind == 'f' && from.bits == 16) {
    return to.bits == 32 && to.kind == 'f'
               ? compute<std::uint16_t>(o, sr::detail::from_float16_bits)
               : Action{};
  }

  return compute<Word>(o, [=, rounding = mode.size() == 3 ? mode[1] : ' '](Word a) {
    Exact x = from(a);
    if (from.kind == 's') x = read<Signed>(from(a));
    if (from.kind == 'f') x = from.bits == 32 ? read<float>(a) : read<double>(a);
    if (rounding == 'n') x = std::nearbyint(x);
    if (rounding == 'z') x = std::trunc(x);
    if (rounding == 'p') x = std::ceil(x);
    if (to.kind == 'f') {
      return to.bits == 32 ? to_word(static_cast<float>(x)) : to_word(static_cast<double>(x));
    }
    const auto limit = static_cast<Exact>(Word{1} << (to.bits - 1));
    if (to.kind == 'u') return static_cast<Word>(std::fmin(std::fmax(x, 0), 2 * limit - 1));
    return to_word(static_cast<Signed>(std::fmin(std::fmax(x, -limit), limit - 1)));
  });
}

Action memory_action(const Statement& s, const Operands& o, Type type) {
  const bool loads = s.opcode[0] == "ld";
  const std::size_t count = o.size() - 2;
  const std::size_t size = type.bits / 8;
  const std::size_t base = loads ? count : 0;
  return [=](Word* r) {
    const Word address = r[o[base]] + r[o[base + 1]];
    if (address % (count * size) != 0) throw std::runtime_error("misaligned: " + s.text);
    for (std::size_t i = 0; i < count; ++i) {
      void* item = read<void*>(address + i * size);
      if (loads) {
        std::memcpy(&r[o[i]], item, size);
        r[o[i]] = type(r[o[i]]);
      } else {
        std::memcpy(item, &r[o[2 + i]], size);
      }
    }
  };
}

/// A plain move, or one that joins or parts two halves.
Action move_action(const Statement& s, const Operands& o, Type type) {
  if (o.size() == 2) return compute<Word>(o, [](Word a) { return a; });
  if (o.size() != 3) return {};
  const Type half("u" + std::to_string(type.bits / 2));
  if (s.text.find('}', s.text.find("mov")) > s.text.rfind(',')) {
    return compute<Word>(o, [half](Word low, Word high) { return high << half.bits | half(low); });
  }
  return [o, half](Word* r) {
    r[o[0]] = r[o[2]];
    r[o[1]] = r[o[2]] >> half.bits;
  };
}

}  // namespace

Action action_of(const Statement& statement, const Operands& operands) {
  const std::string& name = statement.opcode[0];
  if (name == "call" || statement.opcode.size() == 1) return {};
  if (name == "cvt") return conversion_action(statement, operands);
  const Type type(statement.opcode.back());
  if (name == "ld" || name == "st") return memory_action(statement, operands, type);
  if (name == "mov" || name == "cvta") return move_action(statement, operands, type);
  if (name == "selp") {
    return compute<Word>(operands, [](Word a, Word b, Word p) { return (p & 1) != 0 ? a : b; });
  }
  if (type.kind != 'f') return integer_action(statement, operands, type);
  return type.bits == 32 ? float_action<float>(statement, operands)
                         : float_action<double>(statement, operands);
}

}  // namespace ptx
