"""Fuzz the parsers that we wrote. Each must either read a file or refuse it with an InputError.

    pip install atheris
    python -m verification.fuzz [--seconds 600] [PARSER ...]

The seeds are small files that the tests write. Kernels are compiled with bounds checks, and warnings count as faults.
A file that fails is left in the current folder. Runs on Linux.
"""

import argparse
import gzip
import logging
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

PARSERS = "bed", "ped", "raw", "hapmap", "blupf90", "illumina", "numeric", "records", "pedigree", "relationship", "map"

_NEXT_FILE = b"\n@@\n"
_SEPARATORS = "\t", ";", " ", "\r", '"', '""', "\ufeff"
_NUMBERS = "NA", "nan", "inf", "1e999", "-9", "-1", "0.5", "1,5", "1.234,5", "\u2212", "\u00b2", "9" * 20
_NAMES = "=1", "Total", "id", "IID", "#IID", "SNP", "chr", "pos", "sex", "sire", "dam", "[Data]", "##", "_HET", "(/A)"


def parser(name, folder):
    """The names of its files, a function that reads them, and some valid contents."""
    import pandas as pd

    import breedcast as bc
    from breedcast.readers.pgen import read_psam
    from breedcast.readers.relationship import read_relationship
    from breedcast.study import Options
    from tests.helpers import herd, random_dosages, tabular
    from tests.readers import formats

    table, (_, records, pedigree) = formats.TABLE.iloc[:5, :6], herd(6, 5)
    dosages, genotypes = formats.named(random_dosages(5, 6).round(2)), bc.read_genotypes(table)

    def written(write, *suffixes, calls=table, **options):
        path = write(folder, calls, **options)
        parts = [path.with_suffix(suffix).read_bytes() for suffix in suffixes] or [path.read_bytes()]
        return _NEXT_FILE.join(gzip.decompress(part) if path.suffix == ".gz" else part for part in parts)

    def saved(frame, **options):
        dialects = [{}, {"sep": ";", "decimal": ","}, {"sep": " ", "na_rep": "NA", "quoting": 2}]
        return [frame.round(3).to_csv(**options, **dialect).encode() for dialect in dialects]

    def read_bed(bed):
        read_psam(bed.with_suffix(".fam"))
        bc.read_genotypes(bed)

    def read_records(path):
        options = Options(trait="y", fixed="C(farm) + age", random="pen", weights="w")
        for given, any_trait in [(options, False), (Options(), True), (Options(trait="3", id="1"), False)]:
            try:
                given.read_records(path, genotypes, any_trait=any_trait)
            except bc.InputError:
                continue

    places = pd.DataFrame({"SNP": table.columns, "chr": "1", "pos": range(6), "alt": "A", "ref": "G"})
    one = ["x.txt"], bc.read_genotypes
    return {
        "bed": lambda: (["x.bed", "x.bim", "x.fam"], read_bed, [written(formats.bed, ".bed", ".bim", ".fam")]),
        "ped": lambda: (
            ["x.ped", "x.map"],
            bc.read_genotypes,
            [written(formats.ped, ".ped", ".map", compound=compound) for compound in (False, True)],
        ),
        "raw": lambda: (*one, [written(formats.raw)]),
        "hapmap": lambda: (*one, [written(formats.hapmap, single=single) for single in (False, True)]),
        "blupf90": lambda: (*one, [written(formats.blupf90), written(formats.blupf90, calls=dosages, dosages=True)]),
        "illumina": lambda: (*one, [written(formats.long_report), written(formats.matrix_report)]),
        "numeric": lambda: (*one, [*saved(table), *saved(dosages - 1), written(formats.transposed_table)]),
        "records": lambda: (["x.txt"], read_records, saved(records) + saved(records, index=False, header=False)),
        "pedigree": lambda: (
            ["x.txt"],
            lambda path: bc.read_pedigree(path).inbreeding,
            saved(pedigree, index=False) + saved(pedigree, index=False, header=False),
        ),
        "relationship": lambda: (["x.txt"], lambda path: read_relationship(path, None), saved(tabular(pedigree[:5]))),
        "map": lambda: (["x.txt"], lambda path: bc.read_genotypes(genotypes, map=path), saved(places, index=False)),
    }[name]()


def fuzz(name, seconds, folder):
    """libFuzzer ends the process itself."""
    import atheris

    for kernels in pkgutil.iter_modules(import_module("breedcast.kernels").__path__):
        import_module(f"breedcast.kernels.{kernels.name}")  # Numba can't compile them once they are instrumented.
    with atheris.instrument_imports(include=["breedcast"]):
        import breedcast.study
    names, read, seeds = parser(name, folder)
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in (*_SEPARATORS, *_NUMBERS, *_NAMES))
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))

    def attempt(data):
        for file, part in zip(names, [*data.split(_NEXT_FILE), b"", b""], strict=False):
            (folder / file).write_bytes(part)
        breedcast.genotypes.calls.CHUNK = 40 if len(data) % 2 else 2**22
        try:
            read(folder / names[0])
        except breedcast.InputError:
            return

    logging.disable(logging.WARNING)
    warnings.simplefilter("error")
    options = [f"-max_total_time={seconds}", "-timeout=60", f"-dict={folder / 'words'}", f"-artifact_prefix={name}-"]
    atheris.Setup([name, str(corpus), *options], attempt)
    atheris.Fuzz()


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("parsers", nargs="*", default=PARSERS)
    options.add_argument("--seconds", type=int, default=600, help="for each parser")
    options.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments, failed = options.parse_args(), False
    if arguments.folder:
        fuzz(*arguments.parsers, arguments.seconds, arguments.folder)
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": cache}
        for name in arguments.parsers:
            folder = tempfile.mkdtemp(dir=cache)
            command = [
                sys.executable,
                "-m",
                __spec__.name,
                name,
                f"--seconds={arguments.seconds}",
                f"--folder={folder}",
            ]
            done = subprocess.run(command, env=settings, capture_output=True, text=True, errors="replace")
            runs = re.search(r"Done (\d+) runs", done.stderr)
            print(f"{name}: {int(runs[1]):,} files, no fault" if runs else f"{name}: {done.stdout[-1500:]}", flush=True)
            failed |= not runs
    sys.exit(failed)


if __name__ == "__main__":
    main()
