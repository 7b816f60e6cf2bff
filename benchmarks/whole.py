"""The goals for whole commands."""

import json
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import breedcast as bc
from benchmarks.chains import ours
from benchmarks.data import population
from benchmarks.processes import BREEDCAST, Run, run
from benchmarks.ratios import Row, in_turns
from tests.kernels.arm import ARGUMENTS, mnemonics


def fit(genotypes: Path, records: Path, trait: str, out: Path, **settings: str) -> tuple[Run, dict]:
    """With default options, on two threads."""
    files = ["--geno", genotypes, "--pheno", records, "--trait", trait, "--out", out, "--overwrite"]
    done = run([*BREEDCAST, "fit", *files, "--threads", 2], settings)
    return done, json.loads((out / "summary.json").read_text())["traits"][trait]


def _verdict(summary: dict) -> str:
    return f"{'converged' if summary['converged'] else 'NOT converged'} after {summary['iterations']:,} iterations"


def on_mice(public: Path, bglr_seconds: float, folder: Path) -> Iterator[Row]:
    job = partial(fit, public / "mice/mice.bed", public / "mice/phenotypes.csv", "Obesity.BodyLength", folder / "mice")
    (cold, _), (warm, summary) = (job(NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2))
    goal = f"Under the {1500 * bglr_seconds:.1f} s of BGLR's 1,500 iterations"
    yield "A default fit on mice, whole process", goal, f"{warm.seconds:.1f} s; {_verdict(summary)}"
    notices = ["Compiling" in done.messages for done in (cold, warm)]
    figure = f"{cold.seconds - warm.seconds:.1f} s; {'once, with a notice' if notices == [True, False] else notices}"
    yield "Compiling for that fit", "Under 30 s", figure
    yield "--help", "0.3 s", f"{statistics.median(run([*BREEDCAST, '--help']).seconds for _ in range(5)):.2f} s"
    found = {"sdot", "tbl"} & set().union(*map(mnemonics, ARGUMENTS))
    yield "The products, compiled for Arm", "Its own vector instructions", ", ".join(sorted(found))


def one_chain_on_two_threads() -> Iterator[Row]:
    data = population(50_000, 20_000)
    chain = partial(ours, data.genotypes, data.phenotypes, bc.SnpBlup())
    times = in_turns(one=chain, two=partial(chain, threads=2))
    yield "One chain of 50,000 x 20,000 on two threads, over one", "1.6x", f"{times['one'] / times['two']:.2f}x"


def at_scale(plink2: str, individuals: int, markers: int, folder: Path) -> Iterator[Row]:
    size, bed, model = f"{individuals:,} x {markers:,}", folder / "genotypes.bed", folder / "fit"
    population(individuals, markers, qtl=500).save(folder)
    done, summary = fit(bed, folder / "phenotypes.csv", "y", model)
    yield f"A default fit of {size}", "", f"{done.seconds:.0f} s; {_verdict(summary)}"
    yield "Its peak memory", f"{(0.35 * individuals * markers + 5e8) / 1e9:.2f} GB", f"{done.peak_bytes / 1e9:.2f} GB"

    effects = pd.read_csv(model / "marker_effects.csv")[["marker", "effect_allele", "effect"]]
    effects.to_csv(folder / "effects.txt", sep=" ", header=False, index=False)
    score = [plink2, "--bfile", bed.with_suffix(""), "--score", folder / "effects.txt", "--out", folder / "plink"]
    predict = [*BREEDCAST, "predict", model, "--geno", bed, "--out", folder / "values.csv", "--overwrite"]
    pairs = [[run([*words, "--threads", 2]).seconds for words in (score, [*predict, "--no-sd"])] for _ in range(3)]
    theirs, own = map(statistics.median, zip(*pairs, strict=True))
    yield f"predict --no-sd for {size}", f"Twice the {theirs:.1f} s of plink2 --score", f"{own:.1f} s"
    yield "What the SDs add", "", f"{run([*predict, '--threads', 2]).seconds - own:.0f} s"
