"""fetch, against a server on the loopback interface."""

import gzip
import io
import tarfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from omicsnet.cli.main import main
from omicsnet.cohort.fetch.sets import SETS
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References

MRNA = "/download/TCGA.LUAD.sampleMap/HiSeqV2.gz"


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
