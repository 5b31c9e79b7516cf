// Where LLVM leaves a result undefined, these give some value and never fault, like the hardware.
#include <algorithm>

#include "operations.h"

namespace simulator {
namespace {

using Wide = unsigned __int128;
using SignedWide = __int128;

Word clamp_signed(SignedWide value, unsigned bits) {
    const SignedWide largest = low_bits(bits - 1);
    return std::clamp(value, -largest - 1, largest);
}

bool overflows(SignedWide value, unsigned bits) { return with_sign(value, bits) != value; }

Word reverse(Word word, unsigned bits, unsigned unit) {
    Word result = 0;
    for (unsigned done = 0; done < bits; done += unit)
        result = result << unit | (word >> done & low_bits(unit));
    return result;
}

template <auto f> void apply_wide(Wave& wave, const Step& step) {
    const auto read = [&](Register r, int lane) { return Wide(wave[r + 1][lane]) << 64 | wave[r][lane]; };
    const unsigned spare = 128 - step.bits;
    for_each(wave.active, [&](int lane) {
        const Wide a = read(step.a, lane), b = read(step.b, lane);
        const Wide result = f(a, b, SignedWide(a << spare) >> spare, SignedWide(b << spare) >> spare);
        wave[step.result][lane] = Word(result) & low_bits(step.result_bits);
        wave[step.result + 1][lane] =
            step.result_bits > 64 ? (result >> 64) & low_bits(step.result_bits - 64) : 0;
    });
}

}  // namespace

#define A with_sign(a, step.bits)
#define B with_sign(b, step.bits)

Handler integer_operation(std::string_view name) {
    OPERATION("trunc", a)
    OPERATION("sext", A)
    OPERATION("select", a ? b : c)
    OPERATION("add", a + b)
    OPERATION("sub", a - b)
    OPERATION("mul", a * b)
    OPERATION("udiv", b ? a / b : ~a)
    OPERATION("urem", b ? a % b : a)
    OPERATION("sdiv", B == 0 ? ~a : B == -1 ? -a : A / B)
    OPERATION("srem", B == 0 ? a : B == -1 ? 0 : A % B)
    OPERATION("and", a & b)
    OPERATION("or", a | b)
    OPERATION("xor", a ^ b)
    OPERATION("shl", a << (b & (step.bits > 32 ? 63 : 31)))
    OPERATION("lshr", a >> (b & (step.bits > 32 ? 63 : 31)))
    OPERATION("ashr", A >> (b & (step.bits > 32 ? 63 : 31)))
    OPERATION("eq", a == b)
    OPERATION("ne", a != b)
    OPERATION("ult", a < b)
    OPERATION("ule", a <= b)
    OPERATION("slt", A < B)
    OPERATION("sle", A <= B)
    OPERATION("umin", std::min(a, b))
    OPERATION("umax", std::max(a, b))
    OPERATION("smin", std::min(A, B))
    OPERATION("smax", std::max(A, B))
    OPERATION("ucmp", (a > b) - (a < b))
    OPERATION("scmp", (A > B) - (A < B))
    OPERATION("abs", A < 0 ? -a : a)
    OPERATION("ctpop", std::popcount(a))
    OPERATION("ctlz", step.bits - std::bit_width(a))
    OPERATION("cttz", a ? std::countr_zero(a) : step.bits)
    OPERATION("bswap", reverse(a, step.bits, 8))
    OPERATION("bitreverse", reverse(a, step.bits, 1))
    OPERATION("fshl", (Wide(a) << step.bits | b) << c % step.bits >> step.bits)
    OPERATION("fshr", (Wide(a) << step.bits | b) >> c % step.bits)
    OPERATION("uadd.sat", Word(std::min<Wide>(Wide(a) + b, low_bits(step.bits))))
    OPERATION("usub.sat", a > b ? a - b : 0)
    OPERATION("sadd.sat", clamp_signed(SignedWide(A) + B, step.bits))
    OPERATION("ssub.sat", clamp_signed(SignedWide(A) - B, step.bits))
    OPERATION("uadd.with.overflow", (Wide(a) + b) >> step.bits != 0)
    OPERATION("usub.with.overflow", a < b)
    OPERATION("umul.with.overflow", (Wide(a) * b) >> step.bits != 0)
    OPERATION("sadd.with.overflow", overflows(SignedWide(A) + B, step.bits))
    OPERATION("ssub.with.overflow", overflows(SignedWide(A) - B, step.bits))
    OPERATION("smul.with.overflow", overflows(SignedWide(A) * B, step.bits))
    OPERATION("ptrmask", a & b)
    OPERATION("amdgcn.ubfe", a >> (b & 31) & low_bits(c & 31))
    OPERATION("amdgcn.is.shared", a >> 60 == shared_space)
    OPERATION("amdgcn.is.private", a >> 60 == private_space)
    // These have no name of their own in LLVM.
    OPERATION("second", b)
    OPERATION("index", b + A * step.extra)
    OPERATION("cast pointer", cast_pointer(a, b, c))
    // The signs of reals are only bits.
    OPERATION("fneg", a ^ ~low_bits(step.bits - 1))
    OPERATION("fabs", a & low_bits(step.bits - 1))
    OPERATION("copysign", (a & low_bits(step.bits - 1)) | (b & ~low_bits(step.bits - 1)))
    return nullptr;
}

#undef A
#undef B
#undef OPERATION
#define OPERATION(label, result)                                                           \
    if (name == label) {                                                                   \
        return apply_wide<[]([[maybe_unused]] Wide a, [[maybe_unused]] Wide b,             \
                             [[maybe_unused]] SignedWide A,                                \
                             [[maybe_unused]] SignedWide B) -> Wide { return (result); }>; \
    }

Handler wide_operation(std::string_view name) {
    OPERATION("trunc", a)
    OPERATION("sext", A)
    OPERATION("add", a + b)
    OPERATION("sub", a - b)
    OPERATION("mul", a * b)
    OPERATION("udiv", b ? a / b : ~a)
    OPERATION("urem", b ? a % b : a)
    OPERATION("sdiv", B ? A / B : ~A)
    OPERATION("srem", B ? A % B : A)
    OPERATION("and", a & b)
    OPERATION("or", a | b)
    OPERATION("xor", a ^ b)
    OPERATION("shl", a << (b & 127))
    OPERATION("lshr", a >> (b & 127))
    OPERATION("ashr", A >> (b & 127))
    OPERATION("eq", a == b)
    OPERATION("ne", a != b)
    OPERATION("ult", a < b)
    OPERATION("ule", a <= b)
    OPERATION("slt", A < B)
    OPERATION("sle", A <= B)
    return nullptr;
}

}  // namespace simulator
