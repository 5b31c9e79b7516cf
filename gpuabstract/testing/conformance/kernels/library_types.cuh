// What the C++ library knows at compile time. `lib` is std or cuda::std.

enum class Colour : unsigned char { red };
struct Base {
    int a;
    float b;
    __device__ constexpr int twice(int x) const { return 2 * x; }
};
struct Derived : Base {};
struct Plain {
    int a, b;
};
struct Explicit {
    __device__ explicit Explicit(int) {}
    __device__ ~Explicit() {}
};
struct MoveOnly {
    MoveOnly() = default;
    MoveOnly(MoveOnly&&) = default;
};
template <class A, class B> constexpr bool same = lib::is_same<A, B>::value;

static_assert(same<int, int> && !same<int, const int> && !lib::is_same_v<long, long long>);
static_assert(lib::is_integral_v<const bool> && !lib::is_integral_v<Colour> && lib::is_enum_v<Colour>);
static_assert(lib::is_signed_v<float> && lib::is_unsigned_v<bool> && !lib::is_signed_v<Base>);
static_assert(lib::is_pointer_v<int* const> && lib::is_function_v<int(int)> && !lib::is_function_v<int&>);
static_assert(lib::is_member_function_pointer_v<decltype(&Base::twice)> && lib::is_scalar_v<int Base::*>);
static_assert(lib::is_base_of_v<Base, Derived> && lib::is_convertible_v<Derived*, Base*>);
static_assert(!lib::is_convertible_v<int, Explicit> && lib::is_constructible_v<Explicit, int>);
static_assert(lib::is_convertible_v<void, void> && !lib::is_convertible_v<int, void>);
static_assert(!lib::is_copy_constructible_v<MoveOnly> && lib::is_nothrow_move_constructible_v<MoveOnly>);
static_assert(lib::is_trivially_copyable_v<Base> && !lib::is_trivially_destructible_v<Explicit>);
static_assert(lib::is_assignable_v<int&, float> && !lib::is_copy_assignable_v<const int>);
static_assert(lib::is_swappable_v<int[2]> && !lib::is_swappable_v<const int> &&
              !lib::is_destructible_v<void>);
static_assert(lib::is_invocable_r_v<long, decltype(&Base::twice), Derived*, char> &&
              !lib::is_invocable_v<int>);
static_assert(same<lib::invoke_result_t<float Base::*, const Base&>, const float&>);
static_assert(lib::invoke(&Base::twice, Derived{}, 3) == 6);
static_assert(same<lib::decay_t<const int (&)[2]>, const int*> && same<lib::decay_t<int(int)>, int (*)(int)>);
static_assert(same<lib::make_unsigned_t<const long long>, const unsigned long long>);
static_assert(same<lib::make_signed_t<Colour>, signed char> && same<lib::remove_pointer_t<int* const>, int>);
static_assert(same<lib::common_type_t<char, const short&, float>, float>);
static_assert(same<lib::underlying_type_t<Colour>, unsigned char> &&
              same<lib::add_lvalue_reference_t<void>, void>);
static_assert(lib::rank_v<int[2][3]> == 2 && lib::extent_v<int[2][3], 1> == 3 && lib::extent_v<int[]> == 0);
static_assert(lib::disjunction_v<lib::true_type, void> && !lib::conjunction_v<lib::false_type, void>);

template <class Real> using limits = lib::numeric_limits<Real>;
static_assert(limits<signed char>::min() == -128 && limits<const unsigned short>::max() == 65535);
static_assert(limits<long long>::lowest() == LLONG_MIN && limits<lib::uint64_t>::max() == UINT64_MAX);
static_assert(limits<bool>::max() && limits<int>::digits == 31 && limits<unsigned long>::digits10 == 19);
static_assert(limits<char>::min() == CHAR_MIN && !limits<Base>::is_specialized &&
              limits<unsigned>::is_modulo);
static_assert(limits<float>::max() == FLT_MAX && limits<float>::epsilon() == FLT_EPSILON);
static_assert(limits<float>::min_exponent10 == -37 && limits<float>::max_digits10 == 9);
static_assert(limits<double>::max_exponent10 == 308 && limits<double>::min_exponent10 == -307);
static_assert(limits<double>::digits10 == DBL_DIG && limits<double>::min_exponent == DBL_MIN_EXP);
static_assert(limits<double>::infinity() > DBL_MAX && limits<double>::min() == DBL_MIN);

// A program's specialisations count, and only in their own namespace.
static_assert(limits<const Fixed>::max().steps == 7 && lib::is_arithmetic_v<Fixed>);
static_assert(lib::tuple_size_v<const Fixed> == 1);

static_assert(same<lib::make_index_sequence<5>, lib::index_sequence<0, 1, 2, 3, 4>>);
static_assert(lib::make_integer_sequence<int, 2000>::size() == 2000 && lib::cmp_less(-1, 1u));
static_assert(lib::is_trivially_copyable_v<lib::array<int, 3>> && sizeof(lib::array<short, 3>) == 6);
static_assert(lib::is_trivially_copy_constructible_v<lib::pair<int, float>> && lib::array<int, 0>().empty());
static_assert(same<decltype(lib::array{1, 2}), lib::array<int, 2>> && lib::to_array({1, 2, 3})[2] == 3);
static_assert(same<decltype(lib::pair(1, 'a')), lib::pair<int, char>> && lib::pair(1, 2) < lib::pair(1, 3));
static_assert(same<decltype(lib::tuple_cat(lib::tuple<int>(), lib::tuple<>(), lib::pair<char, bool>())),
                   lib::tuple<int, char, bool>>);
static_assert(lib::get<char>(lib::tuple(1, 'a')) == 'a' && lib::tuple(1, 2, 9) < lib::tuple(1, 3, 0));
static_assert(lib::get<0>(lib::get<0>(lib::make_tuple(lib::make_tuple(4)))) == 4);
static_assert(lib::get<0>(lib::tuple<long>(lib::tuple<int>(4))) == 4 && lib::tuple<>() == lib::tuple<>());
static_assert(lib::complex<float>(1, 2) * 2.f - lib::complex<float>(3, 4) == -1.f);
static_assert(!lib::is_convertible_v<lib::complex<double>, lib::complex<float>>);
static_assert(sizeof(lib::complex<float>) == 8 && lib::is_trivially_copyable_v<lib::complex<float>>);
static_assert(lib::gcd(-12, 18) == 6 && lib::lcm(4, 6) == 12 &&
              lib::midpoint(INT_MAX, INT_MAX - 3) == INT_MAX - 1);
static_assert(lib::popcount(0xf0u) == 4 && lib::bit_ceil(17u) == 32 &&
              lib::countr_zero(lib::uint8_t(0)) == 8);
static_assert(lib::rotr(1u, 1) == 1u << 31 && lib::byteswap(0x01020380) == int(0x80030201));
static_assert(lib::numbers::pi_v<float> == 3.14159274f && lib::numbers::sqrt2 == 1.4142135623730951);
static_assert(lib::signed_integral<int> && !lib::floating_point<int> && !lib::copyable<MoveOnly>);
static_assert(lib::totally_ordered<int> && !lib::equality_comparable<Base>);
static_assert(lib::ratio_equal_v<lib::ratio_add<lib::ratio<1, 6>, lib::ratio<2, -4>>, lib::ratio<-1, 3>>);
static_assert(lib::ratio_less_v<lib::milli, lib::ratio_divide<lib::deci, lib::deca>>);
static_assert(lib::optional<int>(3) > lib::optional<int>() && lib::optional<int>().value_or(4) == 4);
static_assert(sizeof(lib::span<int, 4>) == 8 && lib::is_trivially_copyable_v<lib::optional<int>>);
static_assert(lib::to_integer<int>(lib::byte{3} << 7 | lib::byte{1}) == 129 && offsetof(Base, b) == 4);
