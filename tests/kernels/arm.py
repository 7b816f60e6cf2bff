"""The products' inner loops, compiled for Arm on any machine. Numba itself can only compile for its own processor."""

from inspect import getclosurevars
from types import SimpleNamespace

from llvmlite import binding, ir

from breedcast.kernels import routines
from breedcast.kernels.vectors import F32, I8, I64, Array, Code, Value

TRIPLE, FEATURES = "aarch64-unknown-linux-gnu", "+neon,+dotprod"

_BYTES, _FLOATS = I8.as_pointer(), F32.as_pointer()
_DOT = [_BYTES, I64, _BYTES, I64, I64, I64, _FLOATS]
ARGUMENTS = {
    "dot_calls": _DOT,
    "dot_filled_calls": [*_DOT, _BYTES],
    "add_table_entries": [_BYTES, I64, I64.as_pointer(), _BYTES, _FLOATS, _FLOATS, _FLOATS, I64, I64],
}


def mnemonics(name):
    """The instructions of a routine."""
    emit = getclosurevars(getclosurevars(getattr(routines, name).__wrapped__).nonlocals["generate"]).nonlocals["emit"]
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [I64, *ARGUMENTS[name]]), name)
    builder, (width, *arguments) = ir.IRBuilder(function.append_basic_block()), function.args
    code, shape = Code(builder, TRIPLE, FEATURES), builder.insert_value(ir.ArrayType(I64, 1)(None), width, 0)
    emit(
        code,
        *(
            Array(code, SimpleNamespace(data=x, shape=shape)) if x.type.is_pointer else Value(code, x)
            for x in arguments
        ),
    )
    builder.ret_void()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(TRIPLE).create_target_machine(features=FEATURES)
    lines = machine.emit_assembly(binding.parse_assembly(str(function.module))).splitlines()
    return {line.split()[0] for line in lines if line.strip()}
