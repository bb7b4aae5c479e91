import tarfile

import pytest

from shello.triage.inputs import bundle_evidence
from truncation.text.inputs import InputError
from truncation.triage import bundle
from truncation.triage.bundle import Bundle
from trust import Masker

SECRET = "plainwordsonly"
CREDENTIALS = {
    "home/sam/.pgpass": f"db:5432:shop:sam:{SECRET}\n",
    "etc/app/.env": f"SIGNING={SECRET}\n",
    "run/secrets/db": f"{SECRET}\n",
}


def texts(path):
    return {file.name: file.text for file in bundle_evidence(Bundle(str(path)), Masker(b"k"))}


@pytest.mark.parametrize("name", CREDENTIALS)
def test_a_credentials_file_is_masked_alone_in_a_folder_and_in_an_archive(tmp_path, name):
    path = tmp_path / "bundle" / name
    path.parent.mkdir(parents=True)
    path.write_text(CREDENTIALS[name])
    with tarfile.open(tmp_path / "bundle.tar", "w") as archive:
        archive.add(path, name)
    for source in (path, tmp_path / "bundle", tmp_path / "bundle.tar"):
        (text,) = texts(source).values()
        assert SECRET not in text and "[masked:" in text


def test_a_bundle_too_large_to_hold_is_read_again_less_what_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_FILE_BYTES", 100)
    files = {"a": "a" * 80, "b": "b" * 101, "c": "c" * 80, "d": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "e").write_bytes(b"\x7fELF" + bytes(range(60)))
    assert texts(tmp_path) == {"a": files["a"], "c": files["c"]}
    assert [entry[:8] for entry in Bundle(str(tmp_path)).skipped] == ["b (over ", "1 binary"]
    monkeypatch.setattr(bundle, "MAX_BUNDLE_BYTES", 200)
    with pytest.raises(InputError, match="unpacks to over"):
        Bundle(str(tmp_path))
