import pytest

from rcfc import InputError
from rcfc.inputs.manifest import read_manifest

CLEAN = "path,group,role\na.jpg,1,query\nin/b é.jpg,1,reference\nc.jpg,,reference\nd.jpg,1,both\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.jpg", "in/b é.jpg", "c.jpg", "d.jpg"):
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "set.csv").write_bytes(text.replace("FOLDER", str(tmp_path)).encode())
        return read_manifest(tmp_path / "set.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "My set\n,,\n" + CLEAN.replace(",", ";") + ";;\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("path,group,role", "# Path,GROUP,Role").replace("query", "Query"),
        CLEAN.replace("in/", ".\\in\\").replace("c.jpg", "FOLDER/c.jpg"),
        CLEAN + "# a remark\n#gone.jpg,1,query\npath,group,role\n./a.jpg,1,query\n",
        CLEAN.replace("d.jpg,1,both", "d.jpg,1,query\nin/../d.jpg,1,reference"),
        CLEAN.replace("role", "role,note").replace("query", 'query,"a\nreference, 5"" wide"'),
        CLEAN.replace("role", "role,note").replace("query", 'query,5" wide'),
        'note,path,group,role\n"two\nlines",' + CLEAN.split("\n", 1)[1].replace("\n", "\n,"),
        'A "set\n' + CLEAN.replace("c.jpg", '"c.jpg"'),
        CLEAN.replace("d.jpg,1,both", "d.jpg,1,query\nFOLDER/d.jpg,1,reference"),
        ',role,path,note,group\n0,query,a.jpg,"x,y",1\n1,reference,in/b é.jpg,,1\n'
        "2,reference,c.jpg\n3,both,d.jpg,,1",
    ],
)
def test_as_people_save_it(read, tmp_path, text):
    manifest = read(text)
    assert manifest.files == tuple(tmp_path / n for n in ("a.jpg", "in/b é.jpg", "c.jpg", "d.jpg"))
    assert manifest.groups == ("1", "1", "", "1")
    assert (manifest.queries, manifest.references) == ((0, 3), (1, 2, 3))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "is empty"),
        (CLEAN.replace("role", "kind"), "no header with the columns path, group, role"),
        (CLEAN.replace("role", "role,group"), "line 1: more than one column is named group"),
        (CLEAN.replace("query", "qeury"), "line 2: the role is 'qeury'"),
        (CLEAN.replace(",,", ","), "line 4: the role is missing"),
        (CLEAN.replace("c.jpg", "x.jpg"), "line 4: no file .*x.jpg"),
        (CLEAN.replace("c.jpg", "x" * 5000), "line 4: no file"),
        (CLEAN.replace("c.jpg", ""), "line 4: no path"),
        (CLEAN + "a.jpg,2,reference", "line 6: group '2', but line 2 has this file in '1'"),
        (CLEAN.replace("1,both", "01,both"), "line 5: group '01' looks like '1' on line 2"),
        (CLEAN.replace("1,both", "1.0,both"), "'1.0' looks like '1'"),
        (CLEAN.replace("1,both", "Cat,both").replace("1", "cat"), "'Cat' looks like 'cat'"),
        (CLEAN.replace("1,both", "１.,both"), "'１.' looks like '1'"),
        ("group,path,role\n#1,gone.jpg,both", "line 2: no file"),
        (CLEAN.replace("1", "NA"), "line 2: group 'NA' may stand for no group"),
        (CLEAN.replace("1,reference", '1,reference,"note'), 'line 3: a cell starts with "'),
        (CLEAN.replace("reference", 'reference,"'), 'line 3: a cell starts with "'),
        (
            CLEAN.replace("query", 'query,"x').replace("in/b é.jpg", '"in/b é.jpg"'),
            "line 2: a cell",
        ),
        ("Title\r" + CLEAN.replace("query", 'query, "x').replace("\n", "\r"), "line 3: a cell"),
        (CLEAN.replace("query", 'query,"x') + "c.jpg,,reference\n" * 9000, "line 2: a cell"),
        (CLEAN.replace("d.jpg", '# see,"this\nd.jpg'), "line 5: a cell"),
        ("path,group,role\na.jpg,1,query", "no row has the role reference"),
        ("path,group,role\na.jpg,1,reference", "no row has the role query"),
        ("path,group,role\na.jpg,1,both\nc.jpg,,both\nd.jpg,,both", "nothing to measure"),
    ],
    ids=lambda value: value[-20:],
)
def test_errors_name_the_file_and_the_cause(read, text, cause):
    with pytest.raises(InputError, match=f"set.csv: .*{cause}"):
        read(text)


def test_queries_without_a_relevant_reference(read):
    manifest = read(CLEAN.replace("1,both", "2,both").replace(",,reference", ",,both"))
    assert [file.name for file in manifest.unanswerable()] == ["c.jpg", "d.jpg"]


def test_a_file_is_one_file_however_it_and_the_manifest_are_named(read, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to("in")
    (tmp_path / "soft.jpg").symlink_to("a.jpg")
    read(CLEAN + "FOLDER/a.jpg,1,reference\nsoft.jpg,1,reference\nlink/b é.jpg,1,reference")
    monkeypatch.chdir(tmp_path)
    for name in ("set.csv", "in/../set.csv", tmp_path / "set.csv"):
        manifest = read_manifest(name)
        assert (len(manifest.files), manifest.references) == (4, (1, 2, 3, 0))
