"""The layouts of structs, as the backend's compiler gives them."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.random_structs import Sample
from gpuabstract.testing.conformance.support import KERNELS, result_of

pytestmark = pytest.mark.gpu_needs("compile")


@pytest.fixture(scope="module", params=["compiled", "loaded"])
def module(request, kernels, gpu_device):
    compiled = kernels("layouts")
    return compiled if request.param == "compiled" else gpu_device.load(compiled.image)


def fields(layout):
    return [(field.name, field.offset, field.layout.spelling) for field in layout.fields]


def layouts(module, name, signature=None):
    return [parameter.layout for parameter in module.kernel(name, signature).signature]


def test_random_structs_agree_with_offsetof(gpu_device, gpu_stream):
    sample = Sample(seed=0, count=40)
    module, facts = gpu_device.compile(sample.source), gpu_stream.empty(sample.count, np.uint64)
    module.kernel("read").launch(gpu_stream, sample.count, 1, facts)
    names = [f"take{index}" for index in range(len(sample.types))]
    signatures = {name: module.kernel(name).signature for name in names}
    sample.check(signatures, module.dtype, gpu_stream.to_host(facts).tolist())


@pytest.mark.parametrize("macro", ["__OPTIMIZE__", "__NO_INLINE__", "__CUDACC_DEBUG__"])
def test_a_layout_is_that_of_the_build_that_runs(gpu_device, gpu_stream, macro):
    fields = f"\n#ifdef {macro}\nint a, b;\n#else\nint b, a;\n#endif\n"
    module = gpu_device.compile(f"struct S {{{fields}}}; __global__ void first(S s, int* a) {{ *a = s.a; }}")
    assert result_of(gpu_stream, module.kernel("first"), {"a": 1, "b": 2}) == 1


def test_a_struct_of_spans(module):
    signature = module.kernel("step").signature
    assert str(signature) == "State state, const float32* const* tables, const float4* wide, int32 n"
    state, _, wide, plain = layouts(module, "step")
    assert fields(state) == [
        ("n", 0, "int32"),
        ("origin", 4, "float3"),
        ("energy", 16, "Span<const float>"),
        ("hits", 32, "Hit*"),
    ]
    assert fields(state.fields[2].layout) == [("data", 0, "const float32*"), ("size", 8, "uint64")]
    assert fields(state.fields[3].layout.item) == [("energy", 0, "float32"), ("cell", 4, "int32")]
    assert (wide.size, wide.alignment, plain) == (16, 16, None)


def test_cycles_incomplete_types_and_typedefs(module):
    node, hidden, bounds = layouts(module, "walk")
    assert fields(node) == [("next", 0, "Node*"), ("children", 8, "Span<Node>"), ("weight", 24, "float64")]
    assert hidden is None
    assert fields(bounds) == [("low", 0, "int16"), ("high", 2, "int16")]


def test_bit_fields_packing_bases_and_private_members(module):
    flags, packed, tagged, derived, secret = layouts(module, "odd")
    assert fields(flags) == [("before", 0, "char"), ("low", 1, "bit fields"), ("after", 4, "int32")]
    assert (fields(packed), packed.alignment) == ([("tag", 0, "char"), ("value", 1, "int32")], 1)
    assert fields(tagged) == [("scale", 0, "float16"), ("on", 2, "bool")]
    assert fields(derived) == [("Base::id", 0, "int32"), ("kind", 4, "char"), ("id", 8, "int32")]
    assert fields(secret) == [("inner", 0, "Secret::Inner"), ("more", 8, "const Secret::Inner*")]


def test_one_name_in_two_namespaces_and_overloads(module):
    assert [(found.name, found.size) for found in layouts(module, "points")] == [
        ("near::Point", 8),
        ("far::Point", 24),
    ]
    assert layouts(module, "overloaded", "void*, int")[0].size == 4


def test_dtypes_by_name(module):
    assert module.dtype("Hit") == module.dtype("struct Hit") == np.dtype([("energy", "f4"), ("cell", "i4")])
    assert module.dtype("Span< const float >") == np.dtype([("data", "u8"), ("size", "u8")])
    assert module.dtype("Unused") == np.dtype([("tag", "i1"), ("value", "f8")], align=True)
    assert module.dtype("Packed") == np.dtype([("tag", "i1"), ("value", "i4")])
    assert module.dtype("far::Point").names == module.dtype("float3").names == ("x", "y", "z")
    assert module.dtype("Range").names == ("low", "high")


def test_what_has_no_dtype_is_refused(module):
    with pytest.raises(gpu.NotSupportedError, match="bit fields"):
        module.dtype("Flags")
    with pytest.raises(gpu.NotFoundError, match=r"'Absent'.*\bHit\b"):
        module.dtype("Absent")
    with pytest.raises(ValueError, match="not the name of a type"):
        module.dtype("Hit>(long); int x")


def test_a_type_that_the_source_never_mentions(kernels, gpu_device):
    wanted = np.dtype([("data", "u8"), ("size", "u8")])
    compiled = kernels("layouts")
    assert compiled.dtype("Span<short>") == wanted
    with pytest.raises(gpu.NotFoundError, match="types="):
        gpu_device.load(compiled.image).dtype("Span<short>")
    image = gpu_device.compile(KERNELS / "layouts.cu", types=["Span<short>"]).image
    assert gpu_device.load(image).dtype("Span<short>") == wanted
