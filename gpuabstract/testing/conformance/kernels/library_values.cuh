// What the C++ library computes. `lib` is std or cuda::std.

struct Counted {
    int* live;
    __device__ Counted(int* live) : live(live) { ++*live; }
    __device__ Counted(const Counted& other) : Counted(other.live) {}
    __device__ ~Counted() { --*live; }
};

// `in` is 0, 1, 2 and so on.
__global__ void values(const int* in, int* failed) {
    int one = in[1], two = in[2], three = in[3];

    auto [first, second] = lib::make_pair(one, two);
    lib::swap(first, second);
    CHECK(first == 2 && lib::exchange(second, three) == 1 && second == 3);
    lib::pair<int&, int&> both(first, second);
    both = lib::make_pair(in[7], in[8]);
    CHECK(first == 7 && lib::get<1>(both) == 8);

    lib::tie(first, lib::ignore, second) = lib::make_tuple(one, two, three);
    CHECK(first == 1 && second == 3);
    lib::tie(first, second) = lib::tie(three, two);
    CHECK(first == 3 && second == 2);
    const auto [left, middle, right] =
        lib::tuple_cat(lib::make_tuple(lib::ref(first)), lib::array<int, 2>{one, two});
    left = in[9];
    const auto [plain, members] = Plain{one, two};
    CHECK(plain == 1 && members == 2 && first == 9 && middle == 1 && right == 2);
    lib::tuple<int, float> made{one, two}, zero;
    lib::swap(made, zero);
    CHECK(lib::apply(lib::minus<>(), zero) == -1 && made == lib::make_tuple(0, 0));

    lib::array<int, 3> row{three, one, two}, copy = row;
    auto& [head, body, tail] = copy;
    tail = 5;
    CHECK(row < copy && row != copy && *row.rbegin() == 2 && row.at(one) == 1 && lib::size(row) == 3);
    CHECK(lib::accumulate(lib::begin(row), lib::end(row), 10) == 16 && row.rend() - row.rbegin() == 3);
    lib::exclusive_scan(row.begin(), row.end(), row.begin(), 1, lib::multiplies<int>());
    CHECK(row[0] == 1 && row[1] == 3 && row[2] == 3 && lib::inner_product(in, in + 3, row.data(), 0) == 9);
    lib::adjacent_difference(copy.begin(), copy.end(), copy.begin());
    CHECK(head == 3 && body == -2 && tail == 4);

    lib::span view(copy);
    view.subspan<1>().back() = 6;
    CHECK(tail == 6 && view.extent == 3 && lib::span<const int>(in, 9).last(two)[0] == 7);

    Derived object{{one, 2.5f}};
    CHECK(lib::invoke(&Base::a, lib::cref(object)) == 1);
    CHECK(lib::not_fn(lib::greater<>())(one, two) && lib::bit_xor<int>()(one, three) == 2);

    int live = 0;
    lib::optional<Counted> some(&live), other = some;
    CHECK(live == 2);
    some = lib::nullopt;
    CHECK(live == 1 && !some && other.value().live == &live);
    lib::optional<int> number;
    number = three;
    CHECK(number == 3 && number != lib::nullopt && number.emplace(two) == 2);

    CHECK(lib::countl_zero(unsigned(three)) == 30 && lib::popcount(~0ull * one) == 64);
    CHECK(lib::bit_cast<unsigned>(limits<float>::infinity() * one) == 0x7f800000);
    CHECK(lib::bit_cast<unsigned>(limits<float>::quiet_NaN()) == 0x7fc00000);
    CHECK(lib::bit_cast<unsigned>(limits<float>::denorm_min()) == 1);
    CHECK(lib::sqrt(float(in[9])) == 3 && lib::abs(-two) == 2 && lib::max(one, two) == 2);

    char text[4] = {char('a' + one), char(200), 0, 0}, moved[4];
    lib::memcpy(moved, text, 4);
    lib::memmove(moved + 1, moved, 3);
    CHECK(moved[2] == text[1] && lib::memcmp(text, moved, 2) > 0);
}

// Each function of z, or of z and w, in the order of test_library.py.
__global__ void complex_functions(const float* pairs, float* results) {
    using Real = float;
    using Complex = lib::complex<Real>;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Complex z(pairs[4 * i], pairs[4 * i + 1]), w(pairs[4 * i + 2], pairs[4 * i + 3]), mixed = z;
    ((mixed += w) *= Real(2)) -= Real(1) - conj(w);
    Complex all[] = {
        z * w,     z / w,           mixed,    abs(z),  arg(z),  norm(z),  lib::polar(abs(w), z.real()),
        pow(z, w), pow(z, Real(3)), sqrt(z),  exp(z),  log(z),  log10(z), sin(z),
        cos(z),    tan(z),          sinh(z),  cosh(z), tanh(z), asin(z),  acos(z),
        atan(z),   asinh(z),        acosh(z), atanh(z)};
    memcpy(results + i * sizeof all / sizeof(Real), all, sizeof all);
}
