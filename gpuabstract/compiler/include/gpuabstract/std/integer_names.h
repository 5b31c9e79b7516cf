// The types of <cstdint>.

using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::intmax_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t, ::uintmax_t;
using ::int_least8_t, ::int_least16_t, ::int_least32_t, ::int_least64_t;
using ::uint_least8_t, ::uint_least16_t, ::uint_least32_t, ::uint_least64_t;
using ::int_fast8_t, ::int_fast16_t, ::int_fast32_t, ::int_fast64_t;
using ::uint_fast8_t, ::uint_fast16_t, ::uint_fast32_t, ::uint_fast64_t;
