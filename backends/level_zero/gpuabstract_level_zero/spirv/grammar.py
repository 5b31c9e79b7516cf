"""The part of SPIR-V that compute kernels use: opcodes, their operands, and enumerations."""

from typing import NamedTuple

MAGIC = 0x07230203

# Storage classes
UNIFORM_CONSTANT, INPUT, WORKGROUP, CROSS_WORKGROUP, FUNCTION, GENERIC = 0, 1, 4, 5, 7, 8
STORAGE_CLASSES = (UNIFORM_CONSTANT, INPUT, WORKGROUP, CROSS_WORKGROUP, FUNCTION, GENERIC)

# Decorations and their values
PACKED, BUILT_IN, CONSTANT, PARAMETER_ATTRIBUTE = 10, 11, 22, 38
ROUNDING_MODE, LINKAGE, ALIGNMENT = 39, 41, 44
ZERO_EXTEND, SIGN_EXTEND, BY_VALUE, NO_WRITE = 0, 1, 2, 6
EXPORT, IMPORT = 0, 1

# Models and execution modes
PHYSICAL_64, OPENCL_MEMORY, KERNEL_MODEL = 2, 2, 6
LOCAL_SIZE, SUBGROUP_SIZE = 17, 35

# A source language, a memory access, a group operation and a function control
OPENCL_CPP, ALIGNED, REDUCE, INLINE = 4, 2, 0, 1


def numbered(text: str) -> dict[str, int]:
    """Reads "A=3 B C=7": a name with no number follows the one before it."""
    numbers, number = {}, -1
    for item in text.split():
        name, _, given = item.partition("=")
        numbers[name] = number = int(given) if given else number + 1
    return numbers


CAPABILITIES = numbered("""
    Addresses=4 Linkage Kernel Vector16 Float16Buffer Float16 Float64 Int64 Int64Atomics Groups=18 Int16=22
    GenericPointer=38 Int8 SubgroupDispatch=58 GroupNonUniform=61 GroupNonUniformVote
    GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative
    GroupNonUniformClustered DenormPreserve=4464 DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE
    RoundingModeRTZ SubgroupShuffleINTEL=5568 SubgroupBufferBlockIOINTEL FunctionPointersINTEL=5603
    IndirectReferencesINTEL AtomicFloat32MinMaxEXT=5612 AtomicFloat64MinMaxEXT AtomicFloat16MinMaxEXT=5616
    ExpectAssumeKHR=5629 UnstructuredLoopControlsINTEL=5886 KernelAttributesINTEL=5892
    MemoryAccessAliasingINTEL=5910 DotProductInputAll=6016 DotProductInput4x8Bit DotProductInput4x8BitPacked
    DotProduct BitInstructions=6025 GroupNonUniformRotateKHR AtomicFloat32AddEXT=6033 AtomicFloat64AddEXT
    OptNoneINTEL=6094 AtomicFloat16AddEXT Bfloat16ConversionINTEL=6115 SplitBarrierINTEL=6141
    GroupUniformArithmeticKHR=6400
""")

EXTENSIONS = {
    "SPV_EXT_optnone",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_bfloat16_conversion",
    "SPV_INTEL_function_pointers",
    "SPV_INTEL_kernel_attributes",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_split_barrier",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
}

OPENCL_SET = "OpenCL.std"
DEBUG_SETS = {"OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.100", "NonSemantic.Shader.DebugInfo.200"}

BUILT_INS = numbered("""
    NumWorkgroups=24 WorkgroupSize WorkgroupId LocalInvocationId GlobalInvocationId LocalInvocationIndex
    WorkDim GlobalSize EnqueuedWorkgroupSize GlobalOffset GlobalLinearId SubgroupSize=36 SubgroupMaxSize
    NumSubgroups NumEnqueuedSubgroups SubgroupId SubgroupLocalInvocationId SubgroupEqMask=4416 SubgroupGeMask
    SubgroupGtMask SubgroupLeMask SubgroupLtMask
""")

# A pattern has a letter for each operand. Those after "?" may be left out, and those after "*" repeat.
#   T  the result's type     R  the result          n  a number         s  a string
#   t  a type                l  a label             f  a function       i  any id
#   v  any value             c  a constant          =  a value of the result's type
#   p  a pointer             z  integers            r  reals            b  booleans
# In place of T, the letters P, Z, F and B ask for a result of pointer, integer, real or boolean type.

_DECLARATIONS = {
    "n": "Capability=17",
    "s": "SourceContinued=2 SourceExtension=4 Extension=10 ModuleProcessed=330",
    "nn": "MemoryModel=14",
    "nfs*i": "EntryPoint=15",
    "fn*n": "ExecutionMode=16",
    "fn*c": "ExecutionModeId=331",
    "nn?is": "Source=3",
    "is": "Name=5",
    "ins": "MemberName=6",
    "Rs": "String=7 ExtInstImport=11 TypeOpaque=31",
    "in*n": "Decorate=71",
    "in*i": "DecorateId=332",
    "inn*n": "MemberDecorate=72",
    "i*i": "GroupDecorate=74",
    "R": "TypeVoid=19 TypeBool TypeEvent=34 DecorationGroup=73",
    "Rnn": "TypeInt=21",
    "Rn": "TypeFloat=22",
    "Rtn": "TypeVector=23",
    "Rtc": "TypeArray=28",
    "R*t": "TypeStruct=30",
    "Rnt": "TypePointer=32",
    "Rt*t": "TypeFunction=33",
    "in": "TypeForwardPointer=39",
    "BR": "ConstantTrue=41 ConstantFalse SpecConstantTrue=48 SpecConstantFalse",
    "TRn?n": "Constant=43 SpecConstant=50",
    "TR*c": "ConstantComposite=44 SpecConstantComposite=51",
    "TR": "ConstantNull=46",
    "TRnc*c": "SpecConstantOp=52",
    "PRf": "ConstantFunctionPointerINTEL=5600",
    "R*i": "AliasDomainDeclINTEL=5911 AliasScopeDeclINTEL AliasScopeListDeclINTEL",
}
_ANYWHERE = {
    "": "Nop=0 NoLine=317",
    "TR": "Undef=1",
    "inn": "Line=8",
    "TRin*n": "ExtInst=12",
    "PRn?c": "Variable=59",
}
_CODE = {
    "TRnt": "Function=54",
    "TR": "FunctionParameter=55",
    "": "FunctionEnd=56 Return=253 Unreachable=255",
    "TRf*v": "FunctionCall=57",
    "TRp*v": "FunctionPointerCallINTEL=5601",
    "R": "Label=248",
    "l": "Branch=249",
    "bll*n": "BranchConditional=250",
    "zl*nl": "Switch=251",
    "v": "ReturnValue=254",
    "TR=l*=l": "Phi=245",
    "lln*n": "LoopMerge=246",
    "ln": "SelectionMerge=247",
    "n*n": "LoopControlINTEL=5887",
    "b": "AssumeTrueKHR=5630",
    "pn": "LifetimeStart=256 LifetimeStop",
    "TRp*n": "Load=61 SubgroupBlockReadINTEL=5575",
    "pv*n": "Store=62 SubgroupBlockWriteINTEL=5576",
    "pp*n": "CopyMemory=63",
    "ppz*n": "CopyMemorySized=64",
    "PRp*z": "AccessChain=65 InBoundsAccessChain",
    "PRpz*z": "PtrAccessChain=67 InBoundsPtrAccessChain=70",
    "PRp": "PtrCastToGeneric=121 GenericCastToPtr",
    "PRpn": "GenericCastToPtrExplicit=123",
    "ZRp": "GenericPtrMemSemantics=69 ConvertPtrToU=117",
    "PRz": "ConvertUToPtr=120",
    "BRpp": "PtrEqual=401 PtrNotEqual",
    "ZRpp": "PtrDiff=403",
    "TRvz": "VectorExtractDynamic=77",
    "TR=vz": "VectorInsertDynamic=78",
    "TRvv*n": "VectorShuffle=79",
    "TR*v": "CompositeConstruct=80",
    "TRvn*n": "CompositeExtract=81",
    "TRv=n*n": "CompositeInsert=82",
    "TR=": "CopyObject=83",
    "TRv": "Bitcast=124 CopyLogical=400",
    "TRb==": "Select=169",
    "TR==": "ExpectKHR=5631",
    "ZRr": "ConvertFToU=109 ConvertFToS ConvertFToBF16INTEL=6116",
    "FRz": "ConvertSToF=111 ConvertUToF ConvertBF16ToFINTEL=6117",
    "ZRz": "UConvert=113 SConvert SatConvertSToU=118 SatConvertUToS BitCount=205",
    "FRr": "FConvert=115",
    "ZR=": "SNegate=126 Not=200 BitReverse=204",
    "FR=": "QuantizeToF16=116 FNegate=127",
    "ZR==": """IAdd=128 ISub=130 IMul=132 UDiv=134 SDiv UMod=137 SRem SMod
        BitwiseOr=197 BitwiseXor BitwiseAnd""",
    "FR==": "FAdd=129 FSub=131 FMul=133 FDiv=136 FRem=140 FMod",
    "FR=r": "VectorTimesScalar=142",
    "FRrr": "Dot=148",
    "TRzz": "IAddCarry=149 ISubBorrow UMulExtended SMulExtended",
    "ZR=z": "ShiftRightLogical=194 ShiftRightArithmetic ShiftLeftLogical",
    "ZR==zz": "BitFieldInsert=201",
    "ZR=zz": "BitFieldSExtract=202 BitFieldUExtract",
    "ZRzz?n": "SDot=4450 UDot SUDot",
    "ZRzz=?n": "SDotAccSat=4453 UDotAccSat SUDotAccSat",
    "BRb": "Any=154 All LogicalNot=168",
    "BR==": "LogicalEqual=164 LogicalNotEqual LogicalOr LogicalAnd",
    "BRr": "IsNan=156 IsInf IsFinite IsNormal SignBitSet",
    "BRzz": """IEqual=170 INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan
        SLessThan ULessThanEqual SLessThanEqual""",
    "BRrr": """LessOrGreater=161 Ordered Unordered FOrdEqual=180 FUnordEqual FOrdNotEqual FUnordNotEqual
        FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual
        FOrdGreaterThanEqual FUnordGreaterThanEqual""",
    "zzz": "ControlBarrier=224 ControlBarrierArriveINTEL=6142 ControlBarrierWaitINTEL",
    "zz": "MemoryBarrier=225",
    "TRpzz": "AtomicLoad=227 AtomicIIncrement=232 AtomicIDecrement",
    "pzzv": "AtomicStore=228",
    "TRpzz=": "AtomicExchange=229",
    "ZRpzzz==": "AtomicCompareExchange=230 AtomicCompareExchangeWeak",
    "ZRpzz=": """AtomicIAdd=234 AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr
        AtomicXor""",
    "FRpzz=": "AtomicFMinEXT=5614 AtomicFMaxEXT AtomicFAddEXT=6035",
    "BRpzz": "AtomicFlagTestAndSet=318",
    "pzz": "AtomicFlagClear=319",
    "TRzppzz=": "GroupAsyncCopy=259",
    "zzp": "GroupWaitEvents=260",
    "BRz": "GroupNonUniformElect=333",
    "TRzv": """GroupAll=261 GroupAny GroupNonUniformAll=334 GroupNonUniformAny GroupNonUniformAllEqual
        GroupNonUniformBroadcastFirst=338 GroupNonUniformBallot GroupNonUniformInverseBallot
        GroupNonUniformBallotFindLSB=343 GroupNonUniformBallotFindMSB""",
    "TRz=z?z": """GroupBroadcast=263 GroupNonUniformBroadcast=337 GroupNonUniformShuffle=345
        GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown
        GroupNonUniformRotateKHR=4431""",
    "BRzzz": "GroupNonUniformBallotBitExtract=341",
    "ZRznz": "GroupNonUniformBallotBitCount=342",
    "TRzn=?z": """GroupIAdd=264 GroupFAdd GroupFMin GroupUMin GroupSMin GroupFMax GroupUMax GroupSMax
        GroupNonUniformIAdd=349 GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul
        GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin GroupNonUniformSMax GroupNonUniformUMax
        GroupNonUniformFMax GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor
        GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor GroupIMulKHR=6401
        GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR GroupBitwiseXorKHR GroupLogicalAndKHR
        GroupLogicalOrKHR GroupLogicalXorKHR""",
    "TR=z": "SubgroupShuffleINTEL=5571 SubgroupShuffleXorINTEL=5574",
    "TR==z": "SubgroupShuffleDownINTEL=5572 SubgroupShuffleUpINTEL",
}


class Operation(NamedTuple):
    name: str
    pattern: str
    in_module: bool  # whether it may stand outside a function
    in_function: bool


OPERATIONS = {
    opcode: Operation(name, pattern, table is not _CODE, table is not _DECLARATIONS)
    for table in (_DECLARATIONS, _ANYWHERE, _CODE)
    for pattern, names in table.items()
    for name, opcode in numbered(names).items()
}
OPCODES = {operation.name: opcode for opcode, operation in OPERATIONS.items()}

# The operands of each decoration and execution mode, after its number.
DECORATIONS = {
    **dict.fromkeys((PACKED, 19, 20, 21, CONSTANT, 23, 24, 25, 28, 4469, 4470, 5602), ""),
    **dict.fromkeys((1, BUILT_IN, PARAMETER_ATTRIBUTE, ROUNDING_MODE, 40, ALIGNMENT, 45), "n"),
    **dict.fromkeys((46, 47, 5914, 5915), "i"),
    LINKAGE: "sn",
    5635: "s",
}
EXECUTION_MODES = {
    **dict.fromkeys((31, 33, 34, 5895), ""),
    **dict.fromkeys((30, SUBGROUP_SIZE, 36, 4459, 4460, 4461, 4462, 4463, 5894), "n"),
    **dict.fromkeys((LOCAL_SIZE, 18, 5893), "nnn"),
    **dict.fromkeys((38, 39), "ccc"),
}

_OPENCL = {
    "FR=": """acos=0 acosh acospi asin asinh asinpi atan atanh=8 atanpi cbrt=11 ceil cos=14 cosh cospi erfc
        erf exp exp2 exp10 expm1 fabs floor=25 lgamma=35 log=37 log2 log10 log1p logb rint=53 round=55 rsqrt
        sin sinh=59 sinpi sqrt tan tanh tanpi tgamma trunc half_cos half_exp=69 half_exp2 half_exp10 half_log
        half_log2 half_log10 half_recip=76 half_rsqrt half_sin half_sqrt half_tan native_cos native_exp=83
        native_exp2 native_exp10 native_log native_log2 native_log10 native_recip=90 native_rsqrt native_sin
        native_sqrt native_tan degrees=96 radians=100 sign=103 normalize=107 fast_normalize=110""",
    "FR==": """atan2=7 atan2pi=10 copysign=13 fdim=24 fmax=27 fmin fmod hypot=32 maxmag=43 minmag nextafter=47
        pow powr=50 remainder half_divide=68 half_powr=75 native_divide=82 native_powr=89 fmax_common=97
        fmin_common step=101 cross=104""",
    "FR===": "fma=26 mad=42 fclamp=95 mix=99 smoothstep=102",
    "FR=p": "fract=30 frexp lgamma_r=36 modf=45 sincos=58",
    "FR==p": "remquo=52",
    "FR=z": "ldexp=34 pown=49 rootn=54",
    "ZRr": "ilogb=33",
    "FRz": "nan=46",
    "FRr": "length=106 fast_length=109",
    "FRrr": "distance=105 fast_distance=108",
    "ZR=": "s_abs=141 clz=151 ctz popcount=166 u_abs=201",
    "ZR==": """s_abs_diff=142 s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_max=156 u_max s_min u_min
        s_mul_hi rotate s_sub_sat u_sub_sat s_mul24=169 u_mul24 u_abs_diff=202 u_mul_hi""",
    "ZR===": "s_clamp=149 u_clamp s_mad_hi=153 u_mad_sat s_mad_sat s_mad24=167 u_mad24 u_mad_hi=204",
    "ZRzz": "u_upsample=164 s_upsample",
    "TRzp?n": "vloadn=171 vload_half=173 vload_halfn vloada_halfn=179",
    "TRvzp?n": "vstoren=172 vstore_half=175 vstore_half_r vstore_halfn vstore_halfn_r vstorea_halfn=180 "
    "vstorea_halfn_r",
    "TRvz": "shuffle=182",
    "TRvvz": "shuffle2=183",
    "ZRp*v": "printf=184",
    "TRpz": "prefetch=185",
    "TR===": "bitselect=186",
    "TR==z": "select=187",
}
OPENCL_FUNCTIONS = {name: number for names in _OPENCL.values() for name, number in numbered(names).items()}
OPENCL_PATTERNS = {
    number: pattern for pattern, names in _OPENCL.items() for number in numbered(names).values()
}
