"""VCF and BCF, through cyvcf2. Calls count the ALT allele, and dosages (DS) are taken where a site has them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breedcast.errors import InputError
from breedcast.genotypes.building import store_by_marker
from breedcast.genotypes.store import Genotypes
from breedcast.kernels.layout import MISSING
from breedcast.readers.extras import library
from breedcast.readers.letters import TOO_MANY_ALLELES
from breedcast.readers.names import checked_markers, unique_names

_NO_ALLELE, _PADDING = -1, -2
_ROUNDING = 0.01


def read_vcf(path: Path) -> Genotypes:
    cyvcf2 = library("cyvcf2", "vcf", path)
    cyvcf2.cyvcf2.set_htslib_log_level(1)  # Errors only: it warns of every tag that the header lacks.
    try:
        # Absolute, so that htslib never takes it for a URL.
        file = cyvcf2.VCF(str(path.absolute()), gts012=True, strict_gt=True)
    except Exception as error:  # It raises no narrower kind.
        raise InputError(f"Cannot read {path} as VCF or BCF ({error}). Check the path and the header.") from error
    try:
        return _read(path, file)
    finally:
        file.close()


def _read(path: Path, file: Any) -> Genotypes:
    ids = unique_names(list(file.samples), "ID", lambda k: f"{path}, sample {k + 1}", "Rename one.")
    sites, described, has_more = _sites(path, file), [], []
    if (first := next(sites, None)) is None or ids.empty:
        raise InputError(f"{path} holds no genotypes. Export it with its samples and sites.")
    ploidy = max(first.ploidy, 2) if "GT" in first.FORMAT else 2

    def rows() -> Iterator[NDArray[np.number]]:
        for site in chain([first], sites):
            described.append((site.ID or ".", site.CHROM, site.POS, (site.ALT or [""])[0], site.REF))
            has_more.append(len(site.ALT) > 1)
            yield np.full(len(ids), MISSING, np.uint8) if has_more[-1] else _calls(path, site, ids, ploidy)

    calls = store_by_marker(rows(), len(ids), ploidy)
    table = pd.DataFrame(described, columns=["marker", "chromosome", "position", "effect_allele", "other_allele"])
    genotypes = Genotypes(ids, checked_markers(table, lambda k: f"{path}, site {k + 1}"), calls, str(path), (path,))
    return replace(genotypes, ploidy=ploidy).without_markers(np.array(has_more), TOO_MANY_ALLELES)


def _sites(path: Path, file: Any) -> Iterator[Any]:
    count = 0
    try:
        for site in file:
            yield site
            count += 1
    except Exception as error:
        raise InputError(f"{path} is truncated or damaged at site {count + 1:,}. Copy or export it again.") from error


def _calls(path: Path, site: Any, ids: "pd.Index[str]", ploidy: int) -> NDArray[np.number]:
    fields = site.FORMAT
    if "DS" in fields:
        dosages: NDArray[np.float32] = site.format("DS")
        if dosages.dtype.kind != "f":
            raise InputError(f"{path}: the header does not declare DS as a Float. Add its ##FORMAT line.")
        if (wrong := np.abs(dosages[:, 0] - ploidy / 2) > ploidy / 2 + _ROUNDING).any():
            raise InputError(
                f"{path}, site {site.CHROM}:{site.POS}: the dosage of {ids[wrong][0]!r} is {dosages[wrong, 0][0]:g}, "
                f"outside 0 to {ploidy}. Correct it."
            )
        return np.clip(dosages[:, 0], 0, ploidy)
    if "GT" not in fields:
        return np.full(len(ids), MISSING, np.uint8)
    if site.ploidy > ploidy:
        raise InputError(
            f"{path}, site {site.CHROM}:{site.POS} has calls of {site.ploidy} alleles, and the first site of {ploidy}."
        )
    alleles = site.genotype.array()[:, :-1]
    if max(column.max() for column in alleles.T) > len(site.ALT):
        raise InputError(f"{path}, site {site.CHROM}:{site.POS}: a call has an allele that the site lacks. Correct it.")
    if ploidy == 2:
        return np.asarray(site.gt_types, np.uint8)
    copies = ploidy * (alleles > 0).sum(axis=1) / np.maximum((alleles != _PADDING).sum(axis=1), 1)
    return np.where((alleles == _NO_ALLELE).any(axis=1), np.nan, copies)
