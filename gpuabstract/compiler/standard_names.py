"""The parts of the C and C++ libraries that nvcc has with no #include, by header and pattern of names."""

C_HEADERS = {
    "limits.h": r"CHAR_BIT|([SU]?CHAR|U?(SHRT|INT|L?LONG))_(MIN|MAX)",
    "stddef.h": r"offsetof|max_align_t",
    "stdlib.h": r"RAND_MAX|EXIT_(SUCCESS|FAILURE)",
    "time.h": r"CLOCKS_PER_SEC",
    "initializer_list": r"initializer_list",  # which the compiler asks for in `for (int i : {1, 2})`
}

# What is in namespace std.
STD_HEADERS = {
    "cmath": r"std",
    "cstddef": r"(size|ptrdiff|nullptr)_t|byte",
    "cstdint": r"u?int(8|16|32|64|ptr|max)_t",
    "cstdlib": r"malloc|free",
    "gpuabstract/std/std_min_max.h": r"min|max",
    "type_traits": (
        r"is_\w+|(add|remove)_(const|volatile|cv|\w*reference|cvref|pointer|\w*extents?)(_t)?|void_t"
        r"|(enable_if|conditional|decay|(common|underlying)_type|make_(un)?signed|invoke_result|result_of"
        r"|aligned_storage)(_t)?|((con|dis)junction|negation|alignment_of|rank|extent)(_v)?"
        r"|(integral|bool)_constant|(true|false)_type|declval|move|forward|swap|addressof"
    ),
    "limits": r"numeric_limits",
    "utility": r"(make_)?(pair|(integer|index)_sequence)|index_sequence_for|tuple_(size|element)(_[tv])?",
    "iterator": r"iterator_traits|\w+_iterator_tag|distance|advance|copy|fill|fill_n|iter_swap",
}

# Those whose public names, such as `value` and `size`, a program's macros are likely to meet.
TEMPLATE_HEADERS = (
    r"algorithm|array|bit|complex|concepts|functional|iterator|limits|numbers|numeric|optional|ratio|span"
    r"|tuple|type_traits|utility"
)
