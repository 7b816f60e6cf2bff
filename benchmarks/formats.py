"""Large genotype files in every format, for timing. plink2 and bcftools write those that they can."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import breedcast as bc
from benchmarks.data import with_missing_calls
from benchmarks.processes import run
from breedcast.readers.plink import write_plink

_LONG_COLUMNS = "SNP Name\tSample ID\tAllele1 - Top\tAllele2 - Top\tAllele1 - AB\tAllele2 - AB\tGC Score"
_LONG_CALLS = "A\tA\tA\tA\t0.8123", "A\tG\tA\tB\t0.7811", "G\tG\tB\tB\t0.9194", "-\t-\t-\t-\t0.0000"
_REPORT = "[Header]\nGSGT Version\t2.0.4\n[Data]\n"


def write_bed(folder: Path, individuals: int, markers: int) -> bc.Genotypes:
    """With 2% of the calls missing."""
    genotypes = with_missing_calls(bc.simulate(individuals=individuals, markers=markers, seed=3).genotypes, 0.02)
    folder.mkdir(exist_ok=True)
    write_plink(genotypes, folder / "herd.bed")
    return genotypes


def write_all(folder: Path, individuals: int, markers: int) -> dict[str, Path]:
    genotypes, prefix = write_bed(folder, individuals, markers), folder / "herd"
    calls = genotypes.calls.expand(np.arange(markers), np.tile(np.arange(4), (markers, 1))).astype(np.uint8)
    ids, names = genotypes.ids.tolist(), genotypes.markers["marker"].tolist()
    for output in (["--make-pgen"], ["--export", "vcf"], ["--export", "A"], ["--export", "ped"]):
        run(["plink2", "--bfile", prefix, *output, "--out", prefix])
    for kind, suffix in (("z", "vcf.gz"), ("b", "bcf")):
        run(["bcftools", "view", f"-O{kind}", "-o", f"{prefix}.{suffix}", f"{prefix}.vcf"])

    def write(name: str, head: str, labels: Iterable[str], rows: NDArray[np.uint8], words: Sequence[str]) -> Path:
        spellings = np.array(list(words), object)
        with (folder / name).open("w") as file:
            file.write(head)
            file.writelines(f"{label}{''.join(spellings[row])}\n" for label, row in zip(labels, rows, strict=True))
        return folder / name

    with (folder / "long.txt").open("w") as file:
        file.write(f"{_REPORT}{_LONG_COLUMNS}\n")
        for sample, row in zip(ids[: len(ids) // 10], calls.T, strict=False):
            file.writelines(f"{name}\t{sample}\t{_LONG_CALLS[call]}\n" for name, call in zip(names, row, strict=True))
    numbers, pairs = [",0", ",1", ",2", ",NA"], ["\tAA", "\tAG", "\tGG", "\tNN"]
    by_marker, by_id, across = ",".join(["id", *names]) + "\n", ",".join(["SNP", *ids]) + "\n", "\t".join(ids) + "\n"
    hapmap = "rs#\talleles\tchrom\tpos\tstrand\tassembly#\tcenter\tprotLSID\tassayLSID\tpanelLSID\tQCcode\t"
    described = (f"{name}\tA/G\t1\t{k}\t+" + 6 * "\tNA" for k, name in enumerate(names))
    dosages = np.random.default_rng(0).integers(201, size=calls.T.shape, dtype=np.uint8)
    return {
        **{
            f".{suffix}": Path(f"{prefix}.{suffix}") for suffix in ("bed", "pgen", "vcf", "vcf.gz", "bcf", "ped", "raw")
        },
        "HapMap": write("herd.hmp.txt", hapmap + across, described, calls, pairs),
        "BLUPF90": write("snp.txt", "", (f"{name:<12}" for name in ids), calls.T, "0125"),
        "Illumina, long": folder / "long.txt",
        "Illumina, matrix": write("matrix.txt", f"{_REPORT}\t{across}", names, calls, ["\tAA", "\tAB", "\tBB", "\t--"]),
        "A table of calls": write("calls.csv", by_marker, ids, calls.T, numbers),
        "The same, markers in rows": write("rows.csv", by_id, names, calls, numbers),
        "A table of dosages": write("dosages.csv", by_marker, ids, dosages, [f",{k / 100}" for k in range(201)]),
    }
