"""Compiles translated source to assembly with clang++."""

import re
from collections.abc import Iterator

from gpuabstract_host.host_code import Declaration

MARK = "no_profile_instrument_function"  # changes no code, and shows in the IR

_NAME = r'@"?([\w$.]+)"?'
_FUNCTION = re.compile(
    rf"^(?:define|declare) ([^@\n]*){_NAME}(.*)\n((?:(?<={{\n)(?s:.*?)^}})?)", re.MULTILINE
)
_VARIABLE = re.compile(rf"^{_NAME} = ((?:\w+ )*)global ", re.MULTILINE)
# The IR does not tell an implicit member from one that the source defines in its class.
_NEEDS_NO_MARK = re.compile(r"llvm\.|__c|__tls|_GLOBAL__|_Z(?:T|n[wa]|d[la])|.*(?:Ul\w*E\d*_|\$_\d)")
_MAY_BE_IMPLICIT = re.compile(r"_Z.*(?:CI?[12]|D[012]|aS)[EI\d]")


def declarations(ir: str) -> Iterator[Declaration]:
    """Reads IR that no pass has changed."""
    marked = set(re.findall(r"^attributes (#\d+) = .*\bnoprofile\b", ir, re.MULTILINE))
    variables = dict(_VARIABLE.findall(ir))
    used = "".join(re.findall(r"^@llvm(?:\.compiler)?\.used = .*", ir, re.MULTILINE))
    for symbol, flags in variables.items():
        if not symbol.startswith(("llvm.", "__dso_handle")):
            is_marked = bool(re.search(rf'@"?{re.escape(symbol)}\b', used))
            yield Declaration(symbol, False, is_marked or "external" in flags or "private" in flags)
    for linkage, symbol, attributes, body in _FUNCTION.findall(ir):
        is_inline = "linkonce" in linkage or "internal" in linkage
        is_exempt = _NEEDS_NO_MARK.match(symbol) or (is_inline and _MAY_BE_IMPLICIT.match(symbol))
        is_marked = not marked.isdisjoint(re.findall(r"#\d+", attributes))
        calls = re.findall(rf"\bcall [^@\n]*{_NAME}\(", body)
        uses = re.findall(_NAME, body) if symbol.startswith("__cxx_global_var_init") else []
        initialises = [use for use in uses if use in variables and use != "__dso_handle"]
        yield Declaration(symbol, True, is_marked or bool(is_exempt), calls, initialises)
