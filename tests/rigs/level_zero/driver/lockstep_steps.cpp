// What single instructions do.
#include <spirv/unified1/OpenCL.std.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <thread>

#include "lockstep.h"

using namespace spv;
using std::bit_cast;

namespace lockstep {
namespace {

int64_t with_sign(Bits bits, size_t size) { return int64_t(bits << (64 - 8 * size)) >> (64 - 8 * size); }

double real(Bits bits, size_t size) {
    return size == 8   ? bit_cast<double>(bits)
           : size == 4 ? bit_cast<float>(uint32_t(bits))
                       : bit_cast<_Float16>(uint16_t(bits));
}

Bits bits_of(long double number, size_t size) {
    if (size == 8) return bit_cast<Bits>(double(number));
    return size == 4 ? bit_cast<uint32_t>(float(number)) : bit_cast<uint16_t>(_Float16(number));
}

// Up to three scalars in, and one out.
struct Shape {
    size_t out, out_size, size, in[3];

    template <class F> Step of(F f) const {
        return [f, *this, mask = ~Bits(0) >> (64 - 8 * out_size)](Warp& warp) {
            Register &result = warp[out], &a = warp[in[0]], &b = warp[in[1]], &c = warp[in[2]];
            warp.each([&](int lane) { result[lane] = Bits(f(a[lane], b[lane], c[lane])) & mask; });
        };
    }

    // Called through a pointer, since one copy of the loop for each would take long to compile.
    Step integers(Bits (*f)(Bits, Bits)) const {
        return of([f](Bits a, Bits b, Bits) { return f(a, b); });
    }
    Step with_signs(int64_t (*f)(int64_t, int64_t)) const {
        return of([f, n = size](Bits a, Bits b, Bits) { return f(with_sign(a, n), with_sign(b, n)); });
    }
    Step test(int64_t (*f)(double, double)) const {
        return of([f, n = size](Bits a, Bits b, Bits) { return f(real(a, n), real(b, n)); });
    }
    Step reals(double (*f)(double, double)) const {
        return of([f, n = size, m = out_size](Bits a, Bits b, Bits) {
            return bits_of(f(real(a, n), real(b, n)), m);
        });
    }
    Step any(std::function<Bits(Bits, Bits, Bits)> f) const { return of(f); }
};

#define INTEGERS(name, result) \
    case name: return shape.integers([](Bits a, Bits b) -> Bits { return result; });
#define SIGNED(name, result) \
    case name: return shape.with_signs([](int64_t a, int64_t b) -> int64_t { return result; });
#define TEST(name, result) case name: return shape.test([](double a, double b) -> int64_t { return result; });
#define REALS(name, result) \
    case name: return shape.reals([](double a, double b) -> double { return result; });
#define ANY(name, ...) case name: return shape.any([=](Bits a, Bits b, Bits c) -> Bits { __VA_ARGS__; });
#define COMPARISON(name, sign) \
    INTEGERS(OpU##name, a sign b) SIGNED(OpS##name, a sign b) TEST(OpFOrd##name, a sign b) \
    TEST(OpFUnord##name, a sign b || std::isunordered(a, b))

template <class T> Bits update(Op op, Bits address, T value, T expected) {
    using Signed = std::make_signed_t<T>;
    check_atomic(reinterpret_cast<void*>(address));
    std::atomic_ref<T> word(*reinterpret_cast<T*>(address));
    for (T old = word, next;;) {
        switch (op) {
            case OpAtomicLoad: std::this_thread::yield(); return old;
            case OpAtomicExchange: next = value; break;
            case OpAtomicCompareExchange: next = old == expected ? value : old; break;
            case OpAtomicIAdd: next = old + value; break;
            case OpAtomicISub: next = old - value; break;
            case OpAtomicSMin: next = std::min<Signed>(old, value); break;
            case OpAtomicSMax: next = std::max<Signed>(old, value); break;
            case OpAtomicUMin: next = std::min(old, value); break;
            case OpAtomicUMax: next = std::max(old, value); break;
            case OpAtomicAnd: next = old & value; break;
            case OpAtomicOr: next = old | value; break;
            case OpAtomicXor: next = old ^ value; break;
            case OpAtomicFAddEXT:
                next = bits_of(real(old, sizeof old) + real(value, sizeof old), sizeof old);
                break;
            default: unknown("opcode", op);
        }
        if (word.compare_exchange_weak(old, next)) return old;
    }
}

Step arithmetic(Op op, Shape shape) {
    const size_t n = shape.size, m = shape.out_size;
    switch (op) {
        case OpBitcast: case OpUConvert: case OpConvertPtrToU: case OpConvertUToPtr: case OpPtrCastToGeneric:
        case OpGenericCastToPtr: return shape.of([](Bits a, Bits, Bits) { return a; });
        case OpSelect: return shape.of([](Bits a, Bits b, Bits c) { return a ? b : c; });
        INTEGERS(OpIAdd, a + b) INTEGERS(OpISub, a - b) INTEGERS(OpIMul, a * b) INTEGERS(OpUDiv, a / b)
        INTEGERS(OpUMod, a % b) SIGNED(OpSDiv, a / b) SIGNED(OpSRem, a % b) SIGNED(OpSConvert, a)
        INTEGERS(OpBitwiseAnd, a & b) INTEGERS(OpBitwiseOr, a | b) INTEGERS(OpBitwiseXor, a ^ b)
        INTEGERS(OpLogicalAnd, a & b) INTEGERS(OpLogicalOr, a | b) INTEGERS(OpLogicalNotEqual, a ^ b)
        INTEGERS(OpIEqual, a == b) INTEGERS(OpINotEqual, a != b)
        ANY(OpShiftLeftLogical, return a << b % (8 * n)) ANY(OpShiftRightLogical, return a >> b % (8 * n))
        ANY(OpShiftRightArithmetic, return with_sign(a, n) >> b % (8 * n))
        COMPARISON(LessThan, <) COMPARISON(LessThanEqual, <=) COMPARISON(GreaterThan, >)
        COMPARISON(GreaterThanEqual, >=)
        TEST(OpFOrdEqual, a == b) TEST(OpFUnordNotEqual, a != b) TEST(OpFOrdNotEqual, a < b || a > b)
        TEST(OpFUnordEqual, !(a < b || a > b)) TEST(OpOrdered, a == a && b == b)
        TEST(OpUnordered, a != a || b != b)
        REALS(OpFAdd, a + b) REALS(OpFSub, a - b) REALS(OpFMul, a * b) REALS(OpFDiv, a / b)
        REALS(OpFConvert, a)
        ANY(OpFNegate, return a ^ Bits(1) << (8 * n - 1))
        ANY(OpConvertFToS, return int64_t(real(a, n))) ANY(OpConvertFToU, return real(a, n))
        ANY(OpConvertSToF, return bits_of(with_sign(a, n), m)) ANY(OpConvertUToF, return bits_of(a, m))
        default: unknown("opcode", op);
    }
}

#define SAME(name, function) REALS(name, function(a))
#define SAME_2(name, function) REALS(name, function(a, b))

Step library(uint32_t function, Shape shape) {
    using namespace OpenCLLIB;
    const size_t n = shape.size;
    switch (function) {
        SAME(Acos, acos) SAME(Acosh, acosh) SAME(Asin, asin) SAME(Asinh, asinh) SAME(Atan, atan)
        SAME(Atanh, atanh)
        SAME(Cbrt, cbrt) SAME(Ceil, ceil) SAME(Cos, cos) SAME(Cosh, cosh) SAME(Erf, erf) SAME(Erfc, erfc)
        SAME(Exp, exp) SAME(Exp2, exp2) SAME(Exp10, exp10) SAME(Expm1, expm1) SAME(Floor, floor)
        SAME(Lgamma, lgamma) SAME(Log, log) SAME(Log2, log2) SAME(Log10, log10) SAME(Log1p, log1p)
        SAME(Logb, logb)
        SAME(Rint, rint) SAME(Round, round) SAME(Sin, sin) SAME(Sinh, sinh) SAME(Sqrt, sqrt) SAME(Tan, tan)
        SAME(Tanh, tanh) SAME(Tgamma, tgamma) SAME(Trunc, trunc) SAME(Rsqrt, 1 / sqrtl) SAME(Fabs, fabs)
        SAME(Native_cos, cos) SAME(Native_sin, sin) SAME(Native_tan, tan) SAME(Native_exp, exp)
        SAME(Native_exp2, exp2)
        SAME(Native_exp10, exp10) SAME(Native_log, log) SAME(Native_log2, log2) SAME(Native_log10, log10)
        SAME_2(Atan2, atan2) SAME_2(Copysign, copysign) SAME_2(Fdim, fdim) SAME_2(Fmax, fmax)
        SAME_2(Fmin, fmin)
        SAME_2(Fmod, fmod) SAME_2(Hypot, hypot) SAME_2(Pow, pow) SAME_2(Remainder, remainder)
        SAME_2(Native_powr, pow)
        REALS(Sinpi, a == floor(a) ? 0 * a : sinl(M_PIl * remainder(a, 2)))
        REALS(Cospi, sinl(M_PIl * (0.5L - fabs(remainder(a, 2)))))
        ANY(Fma, double x = real(a, n), y = real(b, n), z = real(c, n);
            return bits_of(n == 8 ? fma(x, y, z) : fmaf(x, y, z), n))
        ANY(Nextafter, double x = real(a, n), y = real(b, n);
            return bits_of(n == 8 ? nextafter(x, y) : nextafterf(x, y), n))
        ANY(Ldexp, return bits_of(ldexp(real(a, n), int(b)), n))
        ANY(Pown, return bits_of(pow(real(a, n), int(b)), n))
        SIGNED(SAbs, a < 0 ? -Bits(a) : a) SIGNED(SMax, std::max(a, b)) SIGNED(SMin, std::min(a, b))
        INTEGERS(UMax, std::max(a, b)) INTEGERS(UMin, std::min(a, b)) INTEGERS(Popcount, std::popcount(a))
        ANY(Clz, return std::countl_zero(a) - (64 - 8 * n)) ANY(Ctz, return a ? std::countr_zero(a) : 8 * n)
        ANY(UMul_hi, return __uint128_t(a) * b >> 8 * n)
        ANY(SMul_hi, return __int128_t(with_sign(a, n)) * with_sign(b, n) >> 8 * n)
        default: unknown("OpenCL function", function);
    }
}

Step print(const Module& module, std::vector<Value> values) {
    return [&module, values](Warp& warp) {
        warp.each([&](int lane) {
            std::string format = reinterpret_cast<char*>(warp[values[0].first][lane]);
            flockfile(stdout);
            size_t at = 0;
            for (auto value = values.begin() + 1; value != values.end(); value++) {
                size_t sign = format.find('%', at);
                while (format[sign + 1] == '%') sign = format.find('%', sign + 2);
                const size_t end = format.find_first_of("diouxXcfFeEgGaAp", sign) + 1;
                const Type& type = module.types.at(value->type);
                const Bits bits = warp[value->first][lane];
                const std::string part = format.substr(at, end - at);
                type.op == OpTypeFloat ? printf(part.c_str(), real(bits, type.size))
                                       : printf(part.c_str(), bits);
                at = end;
            }
            printf(format.c_str() + at, 0);
            fflush(stdout);
            funlockfile(stdout);
        });
    };
}

Step access(bool is_load, size_t pointer, size_t first, std::vector<Scalar> scalars) {
    return [=](Warp& warp) {
        for (size_t i = 0; auto [offset, size] : scalars) {
            Register& value = warp[first + i++];
            warp.each([&](int lane) {
                char* place = reinterpret_cast<char*>(warp[pointer][lane]) + offset;
                if (is_load) value[lane] = 0;
                void *to = is_load ? static_cast<void*>(&value[lane]) : place,
                     *from = is_load ? static_cast<void*>(place) : &value[lane];
                size == 4 ? memcpy(to, from, 4) : size == 8 ? memcpy(to, from, 8) : memcpy(to, from, size);
            });
        }
    };
}

}  // namespace

Step compute(const Module& module, const Instruction& instruction,
             const std::function<Value(uint32_t)>& value, Value result) {
    auto& [op, words] = instruction;
    const auto size_of = [&](Value of) { return module.types.at(of.type).size; };
    const auto shaped = [&](Words ids) {
        ids.resize(3, ids[0]);
        return Shape{result.first,
                     size_of(result),
                     size_of(value(ids[0])),
                     {value(ids[0]).first, value(ids[1]).first, value(ids[2]).first}};
    };
    const auto from = [&](size_t start) { return Words(words.begin() + start, words.end()); };
    const size_t out = result.first;
    switch (op) {
        case OpMemoryBarrier: return [](Warp&) { std::atomic_thread_fence(std::memory_order_seq_cst); };
        case OpLoad: return access(true, value(words[2]).first, out, module.scalars(result.type));
        case OpStore:
            return access(false, value(words[0]).first, value(words[1]).first,
                          module.scalars(value(words[1]).type));
        case OpCopyMemorySized:
            return [to = value(words[0]).first, source = value(words[1]).first,
                    size = value(words[2]).first](Warp& warp) {
                warp.each([&](int lane) {
                    memmove(reinterpret_cast<void*>(warp[to][lane]),
                            reinterpret_cast<void*>(warp[source][lane]), warp[size][lane]);
                });
            };
        case OpPtrAccessChain: case OpInBoundsPtrAccessChain: {  // any further index is 0
            const size_t unit = module.types.at(module.types.at(value(words[2]).type).parts[0]).size;
            return shaped({words[2], words[3]}).of([unit](Bits a, Bits b, Bits) { return a + b * unit; });
        }
        case OpGroupNonUniformBallot:
            return [out, vote = value(words[3]).first](Warp& warp) {
                Bits votes = 0;
                warp.each([&](int lane) { votes |= warp[vote][lane] << lane; });
                warp.each([&](int lane) { warp[out][lane] = votes; });
            };
        case OpSubgroupShuffleINTEL:
            return [out, word = value(words[2]).first, source = value(words[3]).first](Warp& warp) {
                warp.each([&](int lane) {
                    const Bits other = warp[source][lane];
                    warp[out][lane] = other < 32 && warp.active >> other & 1 ? warp[word][other] : 0xbadbad;
                });
            };
        case OpExtInst: {
            if (words[3] != OpenCLLIB::Printf) return library(words[3], shaped(from(4)));
            std::vector<Value> values;
            for (uint32_t id : from(4)) values.push_back(value(id));
            return print(module, values);
        }
        default:
            if ((op < OpAtomicLoad || op > OpAtomicXor) && op != OpAtomicFAddEXT)
                return arithmetic(op, shaped(from(2)));
            Words ids = from(op == OpAtomicCompareExchange ? 6 : 5);
            ids.insert(ids.begin(), words[2]);
            return shaped(ids).any(
                [op = op, size = size_of(result)](Bits address, Bits given, Bits expected) {
                    return size == 8 ? update<Bits>(op, address, given, expected)
                                     : update<uint32_t>(op, address, given, expected);
                });
    }
}

}  // namespace lockstep
