"""Convert the mice with plink2 and bcftools, and check that each file gives the same calls and the same predictions.

python -m verification.conversions DATA_FOLDER
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np

import breedcast as bc
from benchmarks.processes import run
from tests.helpers import by_id
from tests.readers.formats import copies

EXPORTS = {
    "plink2.pgen": ["--make-pgen"],
    "plink2.vcf": ["--export", "vcf", "id-paste=iid"],
    "plink2.vcf.gz": ["--export", "vcf", "bgz", "id-paste=iid"],
    "plink2.bcf": ["--export", "bcf", "id-paste=iid"],
    "dosages.vcf": ["--export", "vcf", "vcf-dosage=DS-force", "id-paste=iid"],
    "plink2.ped": ["--export", "ped"],
    "compound.ped": ["--export", "compound-genotypes"],
    "plink2.raw": ["--export", "A"],
    "dominance.raw": ["--export", "AD", "include-alt"],
}
VIEWS = {"bcftools.vcf": "-Ov", "bcftools.vcf.gz": "-Oz", "bcftools.bcf": "-Ob", "uncompressed.bcf": "-Ou"}


def main():
    logging.disable(logging.WARNING)
    mice, same = Path(sys.argv[1], "mice"), True
    genotypes = bc.read_genotypes(mice / "mice.bed")
    fit = bc.fit(genotypes, mice / "phenotypes.csv", trait="Obesity.BodyLength")
    calls, values = copies(genotypes), by_id(fit.breeding_values)[["gebv", "sd"]]
    print("| File | Calls that differ | Largest difference in gebv or sd, over their SD |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, options in EXPORTS.items():
            run(["plink2", "--bfile", mice / "mice", *options, "--out", Path(folder, name.partition(".")[0])])
        for name, kind in VIEWS.items():
            run(["bcftools", "view", kind, "-o", Path(folder, name), Path(folder, "plink2.vcf")])
        for name in EXPORTS | VIEWS:
            found = bc.read_genotypes(Path(folder, name))
            counted = genotypes.markers.set_index("marker")["effect_allele"][found.markers["marker"]]
            differing = np.sum(copies(found, counted).reindex_like(calls).fillna(-1) != calls.fillna(-1), axis=None)
            gap = ((by_id(fit.predict(found))[["gebv", "sd"]] - values).abs() / values["gebv"].std()).max(axis=None)
            print(f"| {name} | {differing:,} of {calls.size:,} | {gap:.1g} |", flush=True)
            same &= not differing and gap < 1e-5
    sys.exit(0 if same else 1)


if __name__ == "__main__":
    main()
