"""One small herd, written in every format."""

import gzip

import numpy as np
import pandas as pd
import pytest

from tests.helpers import named, random_calls, unpack, write_bed

TABLE = named(random_calls(23, 41, missing=0.1))
"""Copies of the first of each marker's alleles."""
ALLELES = [("AG", "CT", "GT", "AT", "CA")[j % 5] for j in range(TABLE.shape[1])]
PLACES = [(("1", "1A", "X", "NC_037328.1")[j // 11], 100 * (j + 1)) for j in range(TABLE.shape[1])]
_IUPAC = {"AG": "R", "CT": "Y", "GT": "K", "AT": "W", "AC": "M"}


def spelled(table, missing, alleles=ALLELES):
    """Each call as its two alleles."""
    words = [{0: b + b, 1: a + b, 2: a + a} for a, b in alleles]
    return pd.DataFrame({name: table[name].map(own) for name, own in zip(table, words, strict=False)}).fillna(
        2 * missing
    )


def _save(path, rows, delimiter="\t"):
    text = "".join(delimiter.join(map(str, row)) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def _numbers(row, missing):
    return [missing if np.isnan(call) else f"{call:g}" for call in row]


def bed(folder, table=TABLE):
    return write_bed(folder / "herd.bed", table, ALLELES[: table.shape[1]])


def ped(folder, table=TABLE, compound=False):
    _save(folder / "herd.map", ([PLACES[j][0], name, 0, PLACES[j][1]] for j, name in enumerate(table)))
    rows = spelled(table, "0").iterrows()
    return _save(
        folder / "herd.ped", (["f", id_, 0, 0, 0, -9, *(row if compound else "".join(row))] for id_, row in rows), " "
    )


def raw(folder, table=TABLE):
    """It counts the minor allele."""
    swap = (table.mean() > 1).to_numpy()
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
    header += [f"{name}_{ALLELES[j][int(swap[j])]}" for j, name in enumerate(table)]
    rows = (["f", id_, 0, 0, 0, -9, *_numbers(np.where(swap, 2 - row, row), "NA")] for id_, row in table.iterrows())
    return _save(folder / "herd.raw.gz", [header, *rows], " ")


def vcf(folder, table=TABLE, name="herd.vcf", field="GT"):
    calls = {"0": "0/0", "1": "0|1", "2": "1/1", ".": "./1"} if field == "GT" else {}
    kind = "String" if field == "GT" else "Float"
    head = [["##fileformat=VCFv4.2"], [f'##FORMAT=<ID={field},Number=1,Type={kind},Description="">']]
    head.append(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *table.index])
    rows = (
        [
            *PLACES[j],
            name,
            *ALLELES[j][::-1],
            ".",
            ".",
            ".",
            field,
            *(calls.get(x, x) for x in _numbers(table[name], ".")),
        ]
        for j, name in enumerate(table)
    )
    return _save(folder / name, [*head, *rows])


def bcf(folder, table=TABLE):
    cyvcf2 = pytest.importorskip("cyvcf2")
    source = cyvcf2.VCF(str(vcf(folder, table)))
    for chromosome in dict(PLACES):
        source.add_to_header(f"##contig=<ID={chromosome}>")
    writer = cyvcf2.Writer(str(folder / "herd.bcf"), source, "wb")
    for site in source:
        writer.write_record(site)
    writer.close()
    return folder / "herd.bcf"


def pgen(folder, table=TABLE):
    pgenlib = pytest.importorskip("pgenlib")
    with pgenlib.PgenWriter(bytes(folder / "herd.pgen"), *table.shape, nonref_flags=False, dosage_present=True) as file:
        file.append_dosages_batch(np.ascontiguousarray(table.fillna(-9).T, np.float32))
    _save(folder / "herd.psam", [["#IID", "SEX"], *([id_, "NA"] for id_ in table.index)])
    sites = ([*PLACES[j], name, *ALLELES[j][::-1]] for j, name in enumerate(table))
    _save(folder / "herd.pvar", [["#CHROM", "POS", "ID", "REF", "ALT"], *sites])
    return folder / "herd"


def hapmap(folder, table=TABLE, single=False):
    calls = spelled(table, "N").map(lambda call: _IUPAC.get("".join(sorted(call)), call[0]) if single else call)
    header = ["rs#", "alleles", "chrom", "pos", "strand", *(f"unused{k}" for k in range(6))]
    rows = ([name, "/".join(ALLELES[j]), *PLACES[j], "+", *["NA"] * 6, *calls[name]] for j, name in enumerate(table))
    return _save(folder / "herd.hmp.txt", [[*header, *table.index], *rows])


_REPORT = [["[Header]"], ["GSGT Version", "2.0.4"], ["[Data]"]]


def long_report(folder, table=TABLE, by_marker=False):
    calls = spelled(table, "-")
    cells = calls.T.stack().swaplevel() if by_marker else calls.stack()
    rows = ([id_, 0.9, name, *call[::-1]] for (id_, name), call in cells.items())
    header = ["Sample ID", "GC Score", "SNP Name", "Allele2 - Top", "Allele1 - Top"]
    return _save(folder / "report.csv", [*_REPORT, header, *rows], ",")


def matrix_report(folder, table=TABLE):
    calls = spelled(table, "-") + "|0.9"
    return _save(folder / "report.txt.gz", [*_REPORT, ["", *table.index], *([name, *calls[name]] for name in table)])


def transposed_table(folder, table=TABLE):
    rows = ([name, *PLACES[j], *_numbers(table[name], "NA")] for j, name in enumerate(table))
    return _save(folder / "herd.csv", [["SNP", "Chr", "Pos", *table.index], *rows], ",")


def workbook(folder, table=TABLE):
    table.rename_axis("id").to_excel(folder / "herd.xlsx", startrow=2)
    return folder / "herd.xlsx"


def blupf90(folder, table=TABLE, dosages=False):
    words = table.fillna(5).map(("{:.2f}" if dosages else "{:.0f}").format)
    return _save(folder / "snp.txt", ([f"{id_:>6}", "".join(row)] for id_, row in words.iterrows()), "  ")


def needing(library, write, **options):
    return lambda *arguments: pytest.importorskip(library) and write(*arguments, **options)


WITH_ALLELES = {
    "bed": bed,
    "ped": ped,
    "compound ped": lambda *arguments: ped(*arguments, compound=True),
    "raw": raw,
    "vcf": needing("cyvcf2", vcf),
    "vcf, gzipped": needing("cyvcf2", vcf, name="herd.vcf.gz"),
    "vcf by its content": needing("cyvcf2", vcf, name="herd.txt"),
    "vcf dosages": needing("cyvcf2", vcf, field="DS"),
    "bcf": bcf,
    "pgen": pgen,
    "hapmap": hapmap,
    "hapmap, one letter": lambda *arguments: hapmap(*arguments, single=True),
    "long report": long_report,
    "long report by marker": lambda *arguments: long_report(*arguments, by_marker=True),
    "matrix report": matrix_report,
}
WITHOUT_ALLELES = {"transposed": transposed_table, "workbook": workbook, "blupf90": blupf90}


def copies(genotypes, counted=None):
    """As a table, of the `counted` alleles if they are given."""
    table = pd.DataFrame(unpack(genotypes.calls), genotypes.ids, genotypes.markers["marker"].rename(None))
    if counted is None:
        return table
    counted, markers = np.asarray(counted), genotypes.markers
    same = (markers["effect_allele"] == counted) | (markers["effect_allele"] == "") & (
        markers["other_allele"] != counted
    )
    return table.where(np.broadcast_to(same, table.shape), 2 - table)
