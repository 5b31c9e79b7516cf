// Arithmetic on half, float and double. It is done in double, whose result rounds to the right float or half.
// The hardware's approximate instructions are exact here.
#include <cmath>
#include <numbers>

#include "operations.h"

namespace simulator {
namespace {

template <class Real>
using Bits = std::conditional_t<sizeof(Real) == 8, uint64_t,
                                std::conditional_t<sizeof(Real) == 4, uint32_t, uint16_t>>;

template <class Real> Real real_of(Word word) { return std::bit_cast<Real>(Bits<Real>(word)); }
template <class Real> Word word_of(Real real) { return std::bit_cast<Bits<Real>>(real); }

template <class Number> Word to_real(Number number, unsigned bits) {
    return bits == 64   ? word_of(double(number))
           : bits == 32 ? word_of(float(number))
                        : word_of(_Float16(number));
}

Word to_integer(double x, unsigned bits, bool is_signed) {
    const Word largest = low_bits(bits - is_signed);
    const double limit = 2 * double(largest / 2 + 1);
    if (x >= limit) return largest;
    if (x <= (is_signed ? -limit : 0)) return is_signed ? ~largest : 0;
    return x != x ? 0 : is_signed ? Word(int64_t(x)) : Word(x);
}

// One bit for each outcome, as in LLVM's predicates: equal, greater, less, unordered.
Word relation(double x, double y) { return x == y ? 1 : x > y ? 2 : x < y ? 4 : 8; }

// One of LLVM's and AMD's ten bits: signalling and quiet NaN, and then from minus to plus infinity.
template <class Real> Word kind_of(Word word) {
    constexpr unsigned bits = 8 * sizeof(Real), fraction = bits == 64 ? 52 : bits == 32 ? 23 : 10;
    const Word size = word & low_bits(bits - 1), infinity = low_bits(bits - 1) & ~low_bits(fraction);
    if (size > infinity) return size >> (fraction - 1) & 1 ? 2 : 1;
    const int rank = size == infinity ? 3 : size >> fraction ? 2 : size ? 1 : 0;
    return size == word ? 64 << rank : 32 >> rank;
}

double smaller(double x, double y) { return x != x || y < x || (x == y && std::signbit(y)) ? y : x; }
double larger(double x, double y) { return -smaller(-x, -y); }

int exponent_of(double x) { return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0; }

constexpr std::string_view two_over_pi =
    "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1921cfe1d"
    "eb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b"
    "5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b";

// The 53 bits of 2/pi that V_TRIG_PREOP_F64 gives for a part of the reduction of x.
double bits_of_two_over_pi(double x, Word part) {
    const int exponent = word_of(x) >> 52 & 0x7ff, start = 53 * (part & 31) + std::max(exponent - 1077, 0);
    Word bits = 0;
    for (size_t at = start; at < start + 53u; ++at) {
        const char digit = at / 4 < two_over_pi.size() ? two_over_pi[at / 4] : '0';
        bits = bits << 1 | ((digit <= '9' ? digit - '0' : digit - 'a' + 10) >> (3 - at % 4) & 1);
    }
    return std::ldexp(double(bits), -53 - start + (exponent >= 1968 ? 128 : 0));
}

#define X double(real_of<Real>(a))
#define Y double(real_of<Real>(b))
#define Z double(real_of<Real>(c))
#define REAL(label, ...) OPERATION(label, word_of(Real(__VA_ARGS__)))

template <class Real> Handler operation_on(std::string_view name) {
    using Fused = std::conditional_t<sizeof(Real) == 4, float, double>;
    constexpr double turn = 2 * std::numbers::pi;
    if (name.starts_with("amdgcn.")) {
        name.remove_prefix(7);
        REAL("rcp", 1 / X)
        REAL("rsq", 1 / std::sqrt(X))
        REAL("log", std::log2(X))
        REAL("sin", std::sin(turn * X))
        REAL("cos", std::cos(turn * X))
        REAL("fract", std::min(X - std::floor(X), double(real_of<Real>(word_of(Real(1)) - 1))))
        REAL("fmed3", larger(smaller(X, Y), smaller(larger(X, Y), Z)))
        REAL("frexp.mant", std::ldexp(X, -exponent_of(X)))
        OPERATION("frexp.exp", exponent_of(X))
        REAL("trig.preop", bits_of_two_over_pi(X, b))
    }
    if (name == "fmuladd") name = "fma";
    if (name == "class") name = "is.fpclass";
    if (name == "nearbyint" || name == "roundeven") name = "rint";
    if (name == "fptosi.sat" || name == "fptoui.sat") name.remove_suffix(4);
    REAL("fadd", X + Y)
    REAL("fsub", X - Y)
    REAL("fmul", X * Y)
    REAL("fdiv", X / Y)
    REAL("frem", std::fmod(X, Y))
    REAL("fma", std::fma(Fused(real_of<Real>(a)), Fused(real_of<Real>(b)), Fused(real_of<Real>(c))))
    REAL("minnum", smaller(X, Y))
    REAL("maxnum", larger(X, Y))
    REAL("sqrt", std::sqrt(X))
    REAL("floor", std::floor(X))
    REAL("ceil", std::ceil(X))
    REAL("trunc", std::trunc(X))
    REAL("rint", std::rint(X))
    REAL("round", std::round(X))
    REAL("exp", std::exp(X))
    REAL("exp2", std::exp2(X))
    REAL("exp10", std::pow(10., X))
    REAL("log", std::log(X))
    REAL("log2", std::log2(X))
    REAL("log10", std::log10(X))
    REAL("sin", std::sin(X))
    REAL("cos", std::cos(X))
    REAL("ldexp", std::ldexp(X, int(b)))
    REAL("canonicalize", X)
    OPERATION("fcmp", (relation(X, Y) & step.extra) != 0)
    OPERATION("is.fpclass", (kind_of<Real>(a) & b) != 0)
    OPERATION("fpcast", to_real(X, step.result_bits))
    OPERATION("fptosi", to_integer(X, step.result_bits, true))
    OPERATION("fptoui", to_integer(X, step.result_bits, false))
    return nullptr;
}

}  // namespace

Handler real_operation(std::string_view name, unsigned bits) {
    OPERATION("sitofp", to_real(with_sign(a, step.bits), step.result_bits))
    OPERATION("uitofp", to_real(a, step.result_bits))
    if (bits == 64) return operation_on<double>(name);
    return bits == 32 ? operation_on<float>(name) : operation_on<_Float16>(name);
}

}  // namespace simulator
