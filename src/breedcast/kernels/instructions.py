"""The two operations that differ between processors: multiplying bytes, and looking them up.

LLVM does not find these instructions from generic code, so each processor names its own.
"""

from breedcast.kernels.vectors import I8, I16, I32, Code, Value


class Portable:
    """Generic LLVM, which runs anywhere and defines what the other classes must compute."""

    needs: frozenset[str] = frozenset()
    width = 16
    """Bytes in a vector."""
    sum_type = I32
    run = 1024
    """How many vectors of products, each at most 12 * 127, a sum takes before it must be widened."""

    def __init__(self, code: Code) -> None:
        self.code = code

    def zero(self) -> Value:
        return self.code.constant(I8, 0, self.width).view(self.sum_type)

    def add_products(self, total: Value, codes: Value, digits: Value) -> Value:
        """Add the products of small non-negative and signed bytes into any of total's lanes."""
        products = codes.to(I16) * digits.to(I16)
        for first in range(4):
            total += products.pick(range(first, self.width, 4)).to(I32)
        return total

    def add_large_products(self, total: Value, codes: Value, digits: Value) -> Value:
        """The same for codes up to 127, into a widened sum."""
        return self.add_products(total, codes, digits)

    def widen(self, total: Value) -> Value:
        """A sum in 32-bit lanes."""
        return total

    def look_up(self, table: Value, nibbles: Value) -> Value:
        """table[nibbles], for a table of 16 bytes."""
        builder, found = self.code.builder, nibbles.raw
        for lane in range(self.width):
            entry = builder.extract_element(table.raw, nibbles.lane(lane).raw)
            found = builder.insert_element(found, entry, I32(lane))
        return Value(self.code, found)


class Neon(Portable):
    needs = frozenset({"aarch64"})

    def look_up(self, table: Value, nibbles: Value) -> Value:
        return self.code.call("llvm.aarch64.neon.tbl1.v16i8", I8, 16, table, nibbles)


class NeonDot(Neon):
    needs = frozenset({"aarch64", "dotprod"})

    def add_products(self, total: Value, codes: Value, digits: Value) -> Value:
        return self.code.call("llvm.aarch64.neon.sdot.v4i32.v16i8", I32, 4, total, codes, digits)


class X86(Portable):
    shuffle: str

    def look_up(self, table: Value, nibbles: Value) -> Value:
        # The instruction works within each 16 bytes, so each gets a copy of the table.
        copies = table.pick([lane % 16 for lane in range(self.width)])
        return self.code.call(self.shuffle, I8, self.width, copies, nibbles)


class Avx2(X86):
    needs = frozenset({"avx2"})
    width = 32
    sum_type = I16
    run = 10
    shuffle = "llvm.x86.avx2.pshuf.b"

    def add_products(self, total: Value, codes: Value, digits: Value) -> Value:
        return total + self.code.call("llvm.x86.avx2.pmadd.ub.sw", I16, 16, codes, digits)

    def add_large_products(self, total: Value, codes: Value, digits: Value) -> Value:
        return total + self.widen(self.add_products(self.zero(), codes, digits))

    def widen(self, total: Value) -> Value:
        return self.code.call("llvm.x86.avx2.pmadd.wd", I32, 8, total, self.code.constant(I16, 1, 16))


class Avx512Vnni(X86):
    needs = frozenset({"avx512bw", "avx512vnni"})
    width = 64
    shuffle = "llvm.x86.avx512.pshuf.b.512"

    def add_products(self, total: Value, codes: Value, digits: Value) -> Value:
        return self.code.call("llvm.x86.avx512.vpdpbusd.512", I32, 16, total, codes, digits)


FASTEST_FIRST = (Avx512Vnni, Avx2, NeonDot, Neon, Portable)


def instructions(code: Code) -> Portable:
    """The fastest set that the target processor has."""
    return next(kind(code) for kind in FASTEST_FIRST if kind.needs <= code.features)
