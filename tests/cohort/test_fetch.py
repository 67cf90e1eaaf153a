"""fetch, against a server on the loopback interface."""

import gzip
import io
import json
import tarfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from omicsnet.cli.main import main
from omicsnet.cohort.fetch.sets import SETS
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References

MRNA = "/download/TCGA.LUAD.sampleMap/HiSeqV2.gz"
PANELS = "/media/cBioPortal/datahub/master/reference_data/gene_panels"


class Handler(BaseHTTPRequestHandler):
    """Serves bytes, a status, a redirect, or a list of these to use in turn."""

    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.requests[path] += 1
        answer = self.server.files.get(path, 404)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        body, length = answer if isinstance(answer, tuple) else (answer, None)
        self.send_response(
            200 if isinstance(body, bytes) else 302 if isinstance(body, str) else body
        )
        if isinstance(body, str):
            self.send_header("Location", body)
        if length:
            self.send_header("Content-Length", length)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, Counter()
        local = [f"cache={tmp_path / 'cache'}", f"mirror=http://127.0.0.1:{server.server_port}"]
        server.fetch = lambda *words, out="out": main(
            ["fetch", *words, f"out={tmp_path / out}", *local]
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def project(code, site):
    one, two = f"TCGA-{site}-0001", f"TCGA-{site}-0002"
    folder = f"/download/TCGA.{code}.sampleMap/"
    mrna = f"sample\t{one}-01\t{one}-11\t{two}-01\nTP53\t9.5\t1\t8\nMYC\t11\t2\t12.5\n"
    segments = f"sample\tchr\tstart\tend\tvalue\n{one}-01\tchr1\t1\t9000000\t0.5\n"
    calls = f"Gene Symbol\t{one}-01\nMYC\t2\nTP53\t-1\n"
    return {
        folder + "HiSeqV2.gz": gzip.compress(mrna.encode()),
        folder + "SNP6_nocnv_genomicSegment.gz": gzip.compress(segments.encode()),
        folder + "Gistic2_CopyNumber_Gistic2_all_thresholded.by_genes": calls.encode(),
        folder + f"{code}_clinicalMatrix": f"sampleID\tsex\n{one}-01\tM\n{two}-01\tF\n".encode(),
        f"/download/survival/{code}_survival.txt": (
            f"sample\tOS\tOS.time\n{one}-01\t1\t500\n{two}-01\t0\t90\n".encode()
        ),
    }


def samples(numbers, tissue="01", site="05"):
    return [f"TCGA-{site}-{number:04}-{tissue}" for number in numbers]


def matrix(columns, low=2.0, high=9.0, title="sample"):
    values = np.random.default_rng(len(columns)).uniform(low, high, (30, len(columns)))
    table = pd.DataFrame(values.round(3), [f"F{row}" for row in range(30)], columns)
    return table.to_csv(sep="\t", index_label=title).encode()


def data_sets(code, site="05", **tables):
    """A project of 40 patients with mRNA, and further data sets."""
    everyone = samples(range(40), site=site)
    clinical = "sampleID\tsex\n" + "".join(f"{sample}\tF\n" for sample in everyone)
    tables = {f"{code}_clinicalMatrix": clinical.encode(), "HiSeqV2": matrix(everyone), **tables}
    folder = f"/download/TCGA.{code}.sampleMap"
    return {f"{folder}/{name}.gz": gzip.compress(table) for name, table in tables.items()}


def study(*profiles, **files):
    """A cBioPortal archive. Each profile is a name, an alteration type, a datatype and a table."""
    files = {f"{name}.txt": content for name, content in files.items()}
    for name, alteration, datatype, table in profiles:
        files[f"data_{name}.txt"] = table
        files[f"meta_{name}.txt"] = (
            f"genetic_alteration_type: {alteration}\ndatatype: {datatype}\n"
            f"data_filename: data_{name}.txt\n"
        ).encode()
    files["meta_study.txt"] = b"cancer_study_identifier: s\n"
    return {"/s.tar.gz": archive({f"s/{name}": content for name, content in files.items()})}


def sequenced_study(*panels, **files):
    """Patient P0 was sequenced with the first panel, P1 with the second, and so on."""
    calls = "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\n"
    calls += "".join(f"TP53\tP{number}\tMissense_Mutation\n" for number in range(len(panels)))
    used = "SAMPLE_ID\tmutations\n" + "".join(f"P{n}\t{name}\n" for n, name in enumerate(panels))
    return study(
        ("mutations", "MUTATION_EXTENDED", "MAF", calls.encode()),
        ("gene_panel_matrix", "GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", used.encode()),
        **files,
    )


def archive(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return data.getvalue()


def test_projects_become_one_cohort_and_are_cached(server, tmp_path, capsys):
    server.files.update({**project("LUAD", "05"), **project("LUSC", "18")})
    server.files.update({"/moved": server.files[MRNA], MRNA: [503, "/moved"]})

    assert server.fetch("tcga", "projects=[luad,TCGA-LUSC]") == 0
    assert server.fetch("tcga", "projects=[LUAD]", out="again") == 0

    cohort = read_cohort(tmp_path / "out")
    assert cohort.layers["mrna"].values["TP53"].tolist() == [9.5, 8, 9.5, 8]
    assert cohort.column("project", setting="test").tolist() == ["LUAD", "LUAD", "LUSC", "LUSC"]
    assert (cohort.endpoints["os"]["event"].sum(), len(cohort.segments)) == (2, 2)
    assert server.requests["/moved"] == 1
    assert "The hub has no rppa for LUAD." in capsys.readouterr().out


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (403, 1), (401, 1), (429, 3), (500, 3)])
def test_only_what_may_pass_is_tried_again(server, capsys, status, tries):
    server.files["/s.tar.gz"] = status

    assert server.fetch("cbioportal", "study=s") == 2

    assert server.requests == {"/s.tar.gz": tries}
    assert str(status) in capsys.readouterr().err


def test_the_sequencer_of_each_patient_is_a_technical_column(server, tmp_path, capsys):
    # 18 and 19 were on both; HiSeq has only a normal sample of 20, and a metastasis of 21.
    hiseq = samples(range(20)) + samples([20], "11") + samples([21], "06")
    ga = matrix(samples(range(18, 36)), 10, 17)
    server.files.update(data_sets("LUAD", miRNA_HiSeq_gene=matrix(hiseq), miRNA_GA_gene=ga))

    assert server.fetch("tcga", "projects=LUAD") == 0

    cohort = read_cohort(tmp_path / "out")
    from_ga = cohort.layers["mirna"].values["F0"] >= 10
    platform = cohort.clinical["mirna_platform"].dropna()
    assert platform.to_dict() == from_ga.map({True: "GA", False: "HiSeq"}).to_dict()
    assert cohort.roles.technical == ("mirna_platform",)
    assert "HiSeq (20) and GA (16)" in capsys.readouterr().out
    advised = ["prepare.remove=[mirna_platform]", "stop_after=embed", "threads=1"]
    assert main(["train", f"cohort={tmp_path / 'out'}", f"out={tmp_path / 'run'}", *advised]) == 0


@pytest.mark.parametrize(
    ("on_450k", "on_27k", "read", "other"),
    [
        (samples(range(10)), samples(range(35)), "HumanMethylation27", "450K array (10 patients)"),
        (samples(range(12)), samples(range(12)), "HumanMethylation450", "27K array (12 patients)"),
        (
            samples(range(15)),
            samples(range(11)) + samples(range(11), "11"),
            "HumanMethylation450",
            "27K array (11 patients)",
        ),
    ],
)
def test_the_array_with_the_most_tumours_is_read(
    server, tmp_path, capsys, on_450k, on_27k, read, other
):
    arrays = {"HumanMethylation450": on_450k, "HumanMethylation27": on_27k}
    server.files.update(data_sets("OV", **{n: matrix(s, 0, 1) for n, s in arrays.items()}))

    assert server.fetch("tcga", "projects=OV") == 0

    layer = read_cohort(tmp_path / "out").layers["methylation"]
    assert read in layer.source and len(layer.patients) == len(arrays[read])
    assert f"Not read: the {other}" in capsys.readouterr().out


def test_all_projects_share_one_array(server, tmp_path, capsys):
    server.files.update(data_sets("OV", HumanMethylation27=matrix(samples(range(12)), 0, 1)))
    newer = matrix(samples(range(30), site="CS"), 0, 1)
    server.files.update(data_sets("LGG", "CS", HumanMethylation450=newer))

    assert server.fetch("tcga", "projects=[OV,LGG]") == 0

    assert len(read_cohort(tmp_path / "out").layers["methylation"].patients) == 30
    assert "The hub has no 450K methylation for OV." in capsys.readouterr().out


@pytest.mark.parametrize("few", [samples(range(5)), samples(range(12), "11")])
def test_a_layer_that_would_stop_training_is_left_out(server, tmp_path, capsys, few):
    server.files.update(data_sets("GBM", miRNA_HiSeq_gene=matrix(few)))

    assert server.fetch("tcga", "projects=GBM") == 0

    assert "Left mirna out" in capsys.readouterr().out
    paper = ["method=khadirnaikar2023", "autoencoder=pca", "stop_after=embed", "threads=1"]
    assert main(["train", f"cohort={tmp_path / 'out'}", f"out={tmp_path / 'run'}", *paper]) == 0


def test_a_cohort_too_small_to_train_on_says_so(server, capsys):
    tables = {"RPPA": matrix(samples(range(5))), "miRNA_GA_gene": matrix(samples([1, 2], "11"))}
    server.files.update(data_sets("GBM", **tables))

    assert server.fetch("tcga", "projects=GBM", "layers=[rppa]") == 0
    assert server.fetch("tcga", "projects=GBM", "layers=[mirna]", out="normals") == 2

    said = capsys.readouterr()
    assert "only for predict" in said.out and "no tumour samples" in said.err


def test_genuine_xena_files(server, tmp_path, shared_data):
    for name in ("miRNA_HiSeq_gene.gz", "KIRC_clinicalMatrix.gz"):
        content = (shared_data / "formats/xena" / name).read_bytes()
        server.files[f"/download/TCGA.KIRC.sampleMap/{name}"] = content

    assert server.fetch("tcga", "projects=KIRC") == 0

    cohort = read_cohort(tmp_path / "out")
    assert (cohort.layers["mirna"].values.shape, len(cohort.clinical)) == ((240, 165), 120)


@pytest.mark.parametrize("damage", ["short of its length", "short without a length", "web page"])
def test_a_damaged_download_is_retried_and_never_kept(server, tmp_path, damage):
    server.files.update(project("LUAD", "05"))
    whole = server.files[MRNA]
    server.files[MRNA] = {
        "short of its length": (b"sample\tA\n", 500),
        "short without a length": whole[:-9],
        "web page": b"<html>Sign in</html>",
    }[damage]

    assert server.fetch("tcga", "projects=LUAD") == 2
    assert server.requests[MRNA] == 3
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]

    server.files[MRNA] = whole
    assert server.fetch("tcga", "projects=LUAD") == 0
    assert read_cohort(tmp_path / "out").layers["mrna"].values.shape == (2, 2)


@pytest.mark.parametrize("words", [("tcga", "projects=NOPE"), ("cbioportal", "study=nope")])
def test_an_unknown_name_is_explained(server, tmp_path, capsys, words):
    assert server.fetch(*words) == 2
    assert "Check the" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_genuine_cbioportal_study(server, tmp_path, shared_data):
    study = shared_data / "formats/cbioportal/study_es_0"
    files = {f"es/{p.relative_to(study)}": p.read_bytes() for p in study.rglob("*") if p.is_file()}
    server.files["/es.tar.gz"] = archive({**files, "es/link": str(tmp_path)})

    assert [server.fetch("cbioportal", "study=es") for _ in range(2)] == [0, 2]

    assert len(read_cohort(tmp_path / "out").clinical) == 841
    assert not (tmp_path / "out/link").exists()


@pytest.mark.parametrize(
    ("alteration", "best", "others"),
    [
        ("METHYLATION", ("hm450", "CONTINUOUS", 30), [("hm27", "CONTINUOUS", 12)]),
        ("METHYLATION", ("hm27", "CONTINUOUS", 30), [("hm450", "CONTINUOUS", 12)]),
        ("METHYLATION", ("hm450", "CONTINUOUS", 12), [("hm27_normals", "CONTINUOUS", 30)]),
        ("MRNA_EXPRESSION", ("u133", "CONTINUOUS", 30), [("rna_seq", "CONTINUOUS", 12)]),
        ("MRNA_EXPRESSION", ("rna_seq", "CONTINUOUS", 12), [("agilent", "CONTINUOUS", 12)]),
        ("MRNA_EXPRESSION", ("u133", "CONTINUOUS", 12), [("rna_seq", "Z-SCORE", 30)]),
        (
            "MRNA_EXPRESSION",
            ("mrna_microarray", "Z-SCORE", 12),
            [("a_zscores_ref_diploid", "Z-SCORE", 30), ("expression_calls", "DISCRETE", 30)],
        ),
        (
            "MRNA_EXPRESSION",
            ("zscores_ref_normal_samples", "Z-SCORE", 12),
            [("mrna_outliers", "CONTINUOUS", 30), ("mrna_normal_samples", "CONTINUOUS", 30)],
        ),
        ("PROTEIN_LEVEL", ("protein", "LOG2-VALUE", 12), [("phosphoprotein", "LOG2-VALUE", 30)]),
        ("COPY_NUMBER_ALTERATION", ("gistic", "DISCRETE", 12), [("cna", "LOG2-VALUE", 30)]),
    ],
)
def test_measurements_go_first_and_then_the_most_patients(
    server, tmp_path, capsys, alteration, best, others
):
    profiles = [
        (name, alteration, datatype, matrix(samples(range(count)), 0, 1, "Hugo_Symbol"))
        for name, datatype, count in (best, *others)
    ]
    server.files.update(study(*profiles))

    assert server.fetch("cbioportal", "study=s") == 0

    (layer,) = read_cohort(tmp_path / "out").layers.values()
    assert layer.source.endswith(f"data_{best[0]}.txt") and len(layer.patients) == best[2]
    unread = capsys.readouterr().out.partition("Not read")[2]
    assert all(f"data_{name}.txt" in unread for name, *_ in others)


def test_the_gene_panels_of_a_study_are_fetched(server, tmp_path):
    own = b"stable_id: OWN\ngene_list: TP53\tMYC\n"
    panels = ("IMPACT2", "AmpliSeq", "IMPACT-HEME-2", "OWN", "WES")
    genes = [{"hugoGeneSymbol": gene} for gene in ("TP53", "JAK2")]
    server.files = sequenced_study(*panels, data_gene_panel_own=own) | {
        f"{PANELS}/data_gene_panel_impact2.txt": b"stable_id: IMPACT2\ngene_list: TP53\tKRAS\n",
        f"{PANELS}/data_gene_panel_AmpliSeq.txt": b"stable_id: AmpliSeq\ngene_list: TP53\tEGFR\n",
        "/api/gene-panels/IMPACT-HEME-2": json.dumps(
            {"genePanelId": "IMPACT-HEME-2", "genes": genes}
        ).encode(),
    }

    assert server.fetch("cbioportal", "study=s") == 0

    values = read_cohort(tmp_path / "out").layers["mutation"].values.drop(columns="TP53")
    assert {patient: set(row.dropna().index) for patient, row in values.iterrows()} == {
        "P0": {"KRAS"},
        "P1": {"EGFR"},
        "P2": {"JAK2"},
        "P3": {"MYC"},
        "P4": {"KRAS", "EGFR", "JAK2", "MYC"},
    }
    assert not any("own" in path or "wes" in path for path in server.requests)


@pytest.mark.parametrize(
    "answer",
    [404, 503, b"version https://git-lfs.github.com/spec/v1\n", b"stable_id: B\ngene_list: KRAS\n"],
    ids=["absent", "failing", "pointer", "another panel"],
)
def test_a_gene_panel_that_cannot_be_had_is_named(server, tmp_path, capsys, answer):
    server.files = sequenced_study("RARE") | {f"{PANELS}/data_gene_panel_rare.txt": answer}

    assert server.fetch("cbioportal", "study=s") == 0

    said = capsys.readouterr().out
    assert "RARE could not be fetched" in said and "Not ready" in said
    assert not (tmp_path / "out/data_gene_panel_rare.txt").exists()


def test_an_archive_stays_inside_its_folder(server, tmp_path, capsys):
    server.files["/es.tar.gz"] = archive({"../../stray.txt": b"text"})

    assert server.fetch("cbioportal", "study=es") == 2

    assert "outside its folder" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_reference_sets_arrive_ready_with_their_licences(server, tmp_path, capsys):
    drivers = io.BytesIO()
    with zipfile.ZipFile(drivers, "w") as zipped:
        zipped.writestr(
            "x/Compendium_Cancer_Genes.tsv", "SYMBOL\tCANCER_TYPE\tROLE\nTP53\tLUAD\tLoF\n"
        )
    tags = 'gene_id "ENSG00000141510"; gene_name "TP53"; gene_biotype "protein_coding";'
    gtf = gzip.compress(f"#!genome-build\n17\thavana\tgene\t100\t200\t.\t-\t.\t{tags}\n".encode())
    estimate = {
        "estimate/inst/extdata/SI_geneset.gmt": b"Stromal141\te\tDCN\nImmune141\te\tLCP2\n",
        "estimate/inst/extdata/common_genes.txt": b"EntrezID\tGeneSymbol\n2\tA2M\n",
    }
    manifest = (
        b"Illumina, Inc.,,,,,\n[Heading],,,,,\nLoci Count ,3,,,,\n[Assay],,,,,\n"
        b"IlmnID,CHR,Probe_SNPs_10,UCSC_RefGene_Name,UCSC_RefGene_Group,Relation_to_UCSC_CpG_Island\n"
        b"cg1,Y,,,,N_Shore\ncg2,1,rs5,,,Island\ncg3,1,,A;B,Body;TSS200,Island\ncg5,2,,C,Body,Island\n"
        b"[Controls],,,,,\n"
    )
    contents = {
        "genes": [gtf, gtf],
        "hallmark": [b"SET\tlink\tTP53\tMYC\n"],
        "reactome": [404],
        "estimate": [archive(estimate)],
        "til10": [b"ID\tB\tT\nCD19\t9.5\t0\nCD3E\t0\t7\n", b"CD36\nCSTA\n", b"NUPR1\nCD36\n"],
        "intogen": [drivers.getvalue()],
        "illumina450k": [manifest, b"TargetID,47\ncg4,1\ncg6,1\n"],
    }
    for name, bodies in contents.items():
        paths = [urlsplit(source.url).path for source in SETS[name].sources]
        server.files.update(zip(paths, bodies, strict=True))

    assert server.fetch("reference") == 2

    said, references = capsys.readouterr().err, References(tmp_path / "out")
    assert "reactome failed" in said and "CC BY 4.0" in said
    assert references.gene_positions("hg19").loc["TP53"].tolist() == ["chr17", 100, 200]
    assert list(references.gene_sets.values()) == [{"SET": ("TP53", "MYC")}]
    assert references.estimate.common_genes == {"A2M"}
    assert references.signatures["TIL10"].excluded_genes == {"CD36", "CSTA", "NUPR1"}
    assert references.drivers["gene"].tolist() == ["TP53"]
    assert references.unreliable_probes == {"cg1", "cg2", "cg4", "cg6"}
    assert references.promoter_island_probes.to_dict() == {"cg3": "B"}
