"""Triage must rank what it can of damaged files, and read what it can of a damaged archive."""

import bz2
import contextlib
import functools
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

from tests.fuzz.damage import chance_for, damaged
from tests.support import kube_faults, traces
from tests.support.digests import text_of
from tests.support.host_outputs import HEALTHY
from tests.support.kube_objects import NOW, as_json, as_yaml
from tests.support.kube_printing import recorded
from tests.support.service_logs import LAYOUTS, service_log
from tests.support.triage import EXAMPLE
from tests.truncation.triage.host import test_checks as host_checks
from tests.truncation.triage.telemetry import test_triage_metrics as metrics
from truncation.text.clean import clean_stream
from truncation.text.inputs import InputError
from truncation.text.newlines import normalise_newlines
from truncation.text.zstd import zstd
from truncation.triage.analysers import observe
from truncation.triage.bundle import Bundle
from truncation.triage.evidence import EvidenceFile
from truncation.triage.render import TriageRenderer

ALERT = {"source": "a", "name": "Down", "state": "firing", "since": "2027-01-02T03:00:00Z"}
ALERT |= {"labels": {"pod": "web-1", "instance": "a:9100"}, "annotations": {"summary": "2 down"}}
CODECS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
ZIP_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA


def triage(whole, text, chance, now=None):
    """Damages some of the files, which are texts by their names."""

    def evidence(texts):
        for name, one in texts.items():
            chunks = normalise_newlines([one.encode(errors="surrogatepass")])
            yield EvidenceFile(name, b"".join(clean_stream(chunks)))

    names = chance.sample(list(whole), min(len(whole), chance.choice([1, 2, 20])))
    spoilt = whole | {name: damaged(whole[name], text, chance) for name in names}
    files, baseline = chance.choice([(spoilt, None), (spoilt, whole), (whole, spoilt)])
    seen = observe(evidence(files), baseline and evidence(baseline), chance.choice([None, now]))
    for made in TriageRenderer(seen).suspects(4000), TriageRenderer(seen).changes(4000):
        assert 0 < len(made.text) <= 4000
        assert b"\x1b" not in made.text.encode()


def described(text, number):
    chance = chance_for(text, number)
    texts, now = chance.choice(list(recorded().values()))
    triage({f"{n}.txt": one for n, one in enumerate(texts)}, text, chance, now)


def manifests(text, number):
    chance = chance_for(text, number)
    objects = chance.choice(list(kube_faults.FAULTS.values())).objects
    triage({"all.txt": chance.choice([as_json, as_yaml])(objects)}, text, chance, NOW)


def host(text, number):
    chance = chance_for(text, number)
    changed, _ = chance.choice(list(host_checks.FAULTS.values()))
    triage(HEALTHY | changed | {"packages": chance.choice([*host_checks.PACKAGES])}, text, chance)


@functools.cache
def telemetry_files():
    series = metrics.samples(store__cpu=0.9)
    spans = traces.checkouts(24, lambda n: {"charge": 900, "error": "locked"} if n > 12 else {})
    logs = [text_of(service_log("errors on a host", form, count=300)) for form in LAYOUTS]
    return [
        *({"metrics.csv": write(series)} for write in (metrics.wide, metrics.long)),
        *({"spans.json": write(spans)} for write in traces.WRITERS.values()),
        *({"logs/web.log": one, "alerts.json": json.dumps(ALERT)} for one in logs),
        {path.name: path.read_text() for path in sorted(EXAMPLE.rglob("*.*"))},
    ]


def telemetry(text, number):
    chance = chance_for(text, number)
    triage(chance.choice(telemetry_files()), text, chance, NOW)


def packed(name, data, chance):
    """Returns the name and bytes of the file once it is compressed, or put in an archive."""
    kind, held = chance.choice([".tar", ".tar", ".zip", ".zip", *CODECS]), io.BytesIO()
    if kind in CODECS:
        return name + kind, CODECS[kind].compress(data)
    if kind == ".zip":
        with zipfile.ZipFile(held, "w", chance.choice(ZIP_METHODS)) as archive:
            archive.writestr(zipfile.ZipInfo(name), data, archive.compression)
    else:
        form = chance.choice([tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
        with tarfile.open(fileobj=held, mode="w", format=form) as archive:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            if chance.random() < 0.3:
                field = chance.choice(["size", "GNU.sparse.map", "GNU.sparse.size", "hdrcharset"])
                member.pax_headers = {field: damaged("0,9", "", chance)}
            archive.addfile(member, io.BytesIO(data))
    return f"inner{kind}", held.getvalue()


def with_bad_bytes(data, chance):
    for _ in range(chance.choice([0, 0, 1, 1, 4])):
        near_an_end = chance.randrange(-150, 600) % (len(data) + 1)  # where the headers are
        at = chance.choice([near_an_end, chance.randrange(len(data) + 1)])
        new = chance.choice([chance.randbytes(1), b"\0" * 4, b"\xff" * 4, b"\xff" * 8])
        data = data[:at] + chance.choice([new + data[at + len(new) :]] * 8 + [b"", data[at + 9 :]])
    return data


def archive(text, number):
    chance = chance_for(text, number)
    stem = chance.choice(["app.log", damaged("logs/app-2.log.1", text[:200], chance)])
    name, data = stem.encode(errors="replace").decode(), b"a line of a log\n" * 200
    for _ in range(chance.randint(1, 5)):
        name, data = packed(name, data, chance)
        data = with_bad_bytes(data, chance)
    path = Path("input" + "".join(Path(f"a{name[-12:]}".replace("/", "")).suffixes[-2:]))
    path = Path(str(path).replace("\0", ""))
    path.write_bytes(data)
    try:
        with contextlib.suppress(InputError):
            for file in Bundle(str(path)):
                b"".join(file.chunks)
    finally:
        path.unlink()
