"""Time the reading of every genotype format, at two sizes that are ten times apart, and of a large .bed.

    python -m benchmarks.readers

Needs plink2 and bcftools. Runs on Linux; leave the machine idle meanwhile.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.formats import write_all, write_bed
from benchmarks.goals import print_table
from benchmarks.processes import run

# A small file is read first, to load the libraries and the kernels. Writing 5 to clear_refs resets the peak.
_READ = """
import pathlib, re, sys, time, breedcast as bc
def held(name): return 1024 * int(re.search(name + r":\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
bc.read_genotypes(sys.argv[1])
pathlib.Path("/proc/self/clear_refs").write_text("5")
before, started = held("VmRSS"), time.perf_counter()
calls = bc.read_genotypes(sys.argv[2]).calls
print(time.perf_counter() - started, held("VmHWM") - before, calls.rows.nbytes, calls.n_individuals * calls.n_markers)
"""
_TURNS = 3


def describe(small: Path, path: Path) -> list[str]:
    turns = [
        [float(word) for word in run([sys.executable, "-c", _READ, small, path]).lines[-1].split()]
        for _ in range(_TURNS)
    ]
    seconds, peak, stored, calls = sorted(turns)[_TURNS // 2]
    if path.name.endswith((".vcf", ".vcf.gz", ".bcf")):
        theirs = sorted(run(["bcftools", "view", "-o", "/dev/null", path]).seconds for _ in range(_TURNS))[_TURNS // 2]
        speed = f"{seconds / theirs:.2f} of bcftools' time"
    elif path.suffix in (".bed", ".pgen"):
        speed = f"{calls / seconds / 1e9:.2f} billion calls/s"
    else:
        speed = f"{path.stat().st_size / seconds / 1e6:.0f} MB/s"
    return [f"{seconds:.2f} s, {speed}", f"{peak / 1e6:,.0f} / {stored / 1e6:,.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="+", default=["1000x20000", "4000x50000"])
    parser.add_argument("--bed", default="50000x50000")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small = write_all(Path(folder, "small"), 100, 200)
        files = [write_all(Path(folder, size), *map(int, size.split("x"))) for size in arguments.sizes]
        header = [cell for size in arguments.sizes for cell in (size, "Peak / stored")]
        rows = ([name, *(cell for sized in files for cell in describe(small[name], sized[name]))] for name in small)
        print_table(["Format", *header], rows)
        write_bed(Path(folder, "large"), *map(int, arguments.bed.split("x")))
        print(f"\nA .bed of {arguments.bed}:", *describe(small[".bed"], Path(folder, "large", "herd.bed")))


if __name__ == "__main__":
    main()
