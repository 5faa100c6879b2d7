import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rcfc
from tests.codec.cli.test_encode import run

NAMES = ["camera.png", "chelsea.png", "coins.png"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, sample_photos):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name in NAMES:
        shutil.copy(sample_photos / name, "photos")
    Image.open("photos/chelsea.png").rotate(20).save("view.jpg")


def hits(arguments, status=0):
    (result,) = json.loads(run(f"search {arguments} --json", status).stdout)["results"]
    return [hit | {"name": Path(hit["name"]).name} for hit in result["hits"]]


def signature(path, model, budget):
    return rcfc.decode(rcfc.encode(rcfc.extract(path).descriptors, model, budget), model.k, model.d)


def test_index_and_search_photos_with_the_indexs_model():
    assert "3 references (model k256d32)" in run("index photos -o db -m k256d32").stdout
    model = rcfc.load_model("k256d32")
    pair = [signature("view.jpg", model, 304)]
    pair.append(signature("photos/chelsea.png", model, model.reference_bytes))
    for matcher, weights in (("cosine", None), ("weighted", model.weights)):
        best = hits(f"db view.jpg --bytes 304 --matcher {matcher}")[0]
        assert (best["name"], best["score"]) == ("chelsea.png", float(rcfc.score(*pair, weights)))
    lines = run("search db view.jpg --top 1").stdout.split()
    assert lines[-1] == str(Path("photos/chelsea.png"))
    assert "built with" in run("search db view.jpg -m k128d32", 2).stderr
    assert "the index has k=256" in run("search db view.jpg -k 128", 2).stderr


def test_appending_skips_what_is_there_and_reports_bad_files():
    run("index photos/coins.png -o db")
    assert "--append" in run("index photos -o db", 2).stderr
    Path("photos/hex.rcfc").write_text(bytes(signature("view.jpg", rcfc.load_model(), 256)).hex())
    report = json.loads(run("index photos -o db --append --json", 2).stdout)
    assert (report["added"], report["skipped"], report["references"]) == (2, 1, 3)
    assert "hex" in report["failed"][0]["error"].split("hex.rcfc")[1]
    assert "undamaged" in run("index --check db").stdout
    with next(Path("db").glob("*.bin")).open("r+b") as file:
        file.write(b"damage")
    for line in ("index --check db", "search db view.jpg"):
        assert "the index is damaged" in run(line, 2).stderr


def test_bare_streams_claim_no_model():
    run("encode photos -o streams")
    assert "(k=128, d=32)" in run("index streams -o db").stdout
    assert hits("db streams/coins.rcfc")[0]["score"] == 1
    assert "assuming k128d32" in run("search db view.jpg").stderr
    assert hits("db view.jpg")[0]["name"] == "chelsea.rcfc"


def test_third_party_streams(shared):
    files = sorted((shared / "cdvs/descriptors").glob("kodim*.m2.cdvs"))
    inputs = " ".join(path.as_posix() for path in files)
    assert "-k 512 -d 32" in run(f"index {inputs} -o db", 2).stderr
    run(f"index {inputs} -k 512 -o db")
    assert hits(f"db {files[-1].as_posix()}")[0]["score"] == 1


def test_verification_lifts_a_match_over_a_higher_score():
    run("encode view.jpg -o decoy.rcfc")
    run("query encode photos/chelsea.png view.jpg --point 4k -o sent/")
    run("index decoy.rcfc photos sent/chelsea.rcfq -o db")
    assert hits("db view.jpg")[0]["name"] == "decoy.rcfc"
    for query in ("view.jpg", "sent/view.rcfq"):
        found = hits(f"db {query} --verify")
        assert {hit["name"] for hit in found[:2]} == {"chelsea.png", "chelsea.rcfq"}
        assert [hit["match"] for hit in found] == [True, True, None, False, False]
        assert found[0]["inliers"] >= found[1]["inliers"] > 20
    assert hits("db view.jpg --verify --top 1")[0]["match"]
    assert "no keypoints" in run("search db decoy.rcfc --verify", 2).stderr
    Path("photos/coins.png").unlink()
    assert len(hits("db view.jpg --verify", 2)) == 5


def test_a_query_file_without_positions_is_not_verified():
    np.save("bare.npy", rcfc.extract("view.jpg").descriptors)
    run("query encode bare.npy")
    run("index bare.rcfq -o db")
    for query in ("bare.npy", "bare.rcfq"):
        assert "no keypoints" in run(f"search db {query} --verify", 2).stderr
    assert hits("db view.jpg --verify")[0]["match"] is None


def test_contact_sheet():
    run("encode photos/coins.png")
    run("index photos -o db")
    run("search db view.jpg photos/coins.rcfc --sheet sheet.png")
    sheet = np.asarray(Image.open("sheet.png").convert("L"))
    pictured = [
        [sheet[y : y + 50, x : x + 150].std() > 5 for x in (30, 240, 1080)] for y in (20, 222)
    ]
    assert pictured == [[True, True, False], [False, True, False]]
    before = Path("photos/coins.png").read_bytes()
    run("search db view.jpg --sheet photos/coins.png", 2)
    assert Path("photos/coins.png").read_bytes() == before
