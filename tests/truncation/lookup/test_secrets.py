"""No cut, range, grep or jq filter brings out a secret, or a part of one."""

import base64
import json
import random
import sqlite3
import string
import time
from contextlib import closing

import pytest

from truncation import OutputCache, QueryError, clean_stream, look_up
from truncation.cache import MaskRecorder
from truncation.lookup.ranges import LineSpan
from truncation.lookup.view import View
from trust import Masker

FRAME = 1 << 20
ROUTINE = "the worker took the next job from the queue and put it back again\n"


def random_text(size, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=size))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


BODY = [random_text(64, seed) for seed in range(30)]
TOKEN = "ghp_" + random_text(36)
BLOCKS = {
    "key": "-----BEGIN PRIVATE KEY-----\n" + "\n".join(BODY) + "\n-----END PRIVATE KEY-----\n",
    "secret in yaml": "apiVersion: v1\ndata:\n"
    + "".join(f"  part{n}: {line}\n" for n, line in enumerate(BODY))
    + "kind: Secret\n",
    "secret in json": json.dumps(
        {"apiVersion": "v1", "data": {f"part{n}": v for n, v in enumerate(BODY)}, "kind": "Secret"},
        indent=4,
    )
    + "\n",
    "pairs": "".join(f"- name: DB_PASSWORD\n  value: {line}\n" for line in BODY),
}


def store(folder, text, limit=100_000_000):
    cache = OutputCache(folder, limit)
    with cache.writer("a") as writer:
        writer.write(text.encode())
    return cache.open("a", writer.id)


def ask(output, **query):
    try:
        return look_up(output, budget=20_000, redactor=Masker(b"key").stream, **query).text
    except QueryError as error:
        return str(error)


def leaks(shown, secrets):
    return any(one[n : n + 8] in shown for one in secrets for n in range(len(one) - 7))


@pytest.mark.parametrize("block", BLOCKS)
def test_a_secret_across_frames_and_beside_a_range(tmp_path, block):
    before = 5 * (FRAME // len(ROUTINE)) - 12
    output = store(tmp_path, ROUTINE * before + BLOCKS[block] + ROUTINE * 70_000)
    last = before + BLOCKS[block].count("\n")
    seam = output.parts[0][5].first_line
    assert before + 3 < seam < last - 3
    ranges = [f"{n}-{n + 2}" for n in (before - 1, before + 2, seam - 2, seam, last - 2, last)]
    shown = [ask(output, lines=lines) for lines in ranges]
    shown += ask(output, lines=f"{seam}-", grep=r"\w{20}"), ask(output, grep="masked")
    assert not leaks("".join(shown), BODY)
    assert "[masked:" in shown[3]
    assert "No line matches" in ask(output, grep=BODY[20][:10])


def test_the_largest_secret_is_masked_at_both_its_ends(tmp_path):
    lines = [random_text(64, seed) for seed in range(17_000)]
    data = "".join(f"  k{n}: {line}\n" for n, line in enumerate(lines))
    output = store(tmp_path, f"{ROUTINE * 45_000}apiVersion: v1\ndata:\n{data}kind: Secret\n")
    shown = ask(output, lines="45003-45004,-3")
    assert shown.count("[masked:") == 4
    assert not leaks(shown, lines[:2] + lines[-2:])


def test_a_secret_across_frames_of_a_giant_line(tmp_path):
    output = store(tmp_path, "a " * (FRAME * 2 - 10) + f"near {TOKEN} " + "z " * FRAME)
    shown = ask(output, grep="near")
    assert "near [masked:" in shown
    assert not leaks(shown + ask(output, grep=TOKEN[-12:]), [TOKEN])


@pytest.mark.parametrize("shape", ["keys", "one line"])
def test_beside_the_gap_in_an_oversize_output(tmp_path, shape):
    secrets = [random_text(64, seed) for seed in range(9000)]
    if shape == "keys":
        keys = ("\n".join(secrets[n : n + 25]) for n in range(0, len(secrets), 25))
        text = "".join(
            f"-----BEGIN PRIVATE KEY-----\n{k}\n-----END PRIVATE KEY-----\n" for k in keys
        )
    else:
        text = "".join(f"ghp_{secret[:36]} " for secret in secrets * 2)
    output = store(tmp_path, text, limit=300_000)
    first, last = output.gone
    around = f"{max(1, first - 300)}-{last + 300}"
    shown = ask(output, lines=around) + ask(output, lines=f"{last}-") + ask(output, grep=r"\w{12}")
    assert "[masked:" in shown
    assert not any(secret[:8] in shown for secret in secrets)


@pytest.mark.parametrize(
    "source",
    [
        ".",
        ".items[0].data.dsn | .[0:9], .[9:]",
        ".items[0].data[] | @base64d",
        ".items[0].data[] | error",
        '.items[1].env[].value | [splits("")] | join("")',
        ".items[1].env[].value | @base64 | @base64d | .[1:]",
        ".items[1].script | @base64d",
        ".items[1].script | @base64d | error",
        "[.. | strings] | add",
    ],
)
def test_a_filter_sees_only_masked_text(tmp_path, source):
    secret = {"apiVersion": "v1", "data": {"dsn": encoded(BODY[0])}, "kind": "Secret"}
    pod = {"env": [{"name": "API_TOKEN", "value": BODY[1]}], "script": encoded(f"use {TOKEN}")}
    output = store(tmp_path, json.dumps({"items": [secret, pod]}, indent=4))
    shown = ask(output, jq=source)
    assert "masked" in shown or "base64" in shown
    assert not leaks(shown, [BODY[0], encoded(BODY[0]), BODY[1], TOKEN])


def test_a_secret_that_a_filter_puts_together_is_masked(tmp_path):
    output = store(tmp_path, '{"label": "password", "word": "cedar-tree-9"}\n')
    shown = ask(output, jq='"\\(.label)=\\(.word)"')
    assert "password=" in shown
    assert "cedar-tree-9" not in shown


def test_an_output_loses_no_lines_to_make_room_for_its_masks(tmp_path):
    secrets = [random_text(10, seed) for seed in range(18_000)]
    output = store(tmp_path, "".join(f"password={one}\n" for one in secrets), limit=300_000)
    assert not output.gone
    shown = ask(output, lines="9000")
    assert "9000: password=" in shown
    assert secrets[8999] not in shown
    assert not OutputCache(tmp_path).open("a", "cmd_001").gone


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("[env, $ENV, input_filename, get_search_list]", "[{},{},null,[]]"),
        (".) | (env", "{}"),
        ('import "notes" as $notes {search: "FOLDER"}; $notes', "Bad jq filter"),
        ('.); import "notes" as $notes {search: "FOLDER"}; ($notes', "Bad jq filter"),
    ],
)
def test_a_filter_has_no_environment_and_no_files(tmp_path, monkeypatch, source, answer):
    monkeypatch.setenv("PLAIN", "private words")
    (tmp_path / "notes.json").write_text('"private words"')
    shown = ask(store(tmp_path, '{"a":1}'), jq=source.replace("FOLDER", str(tmp_path)))
    assert answer in shown
    assert "private words" not in shown


PASSWORDS = [f"cedar{n}!" for n in range(60_000)]
FAR_TABLE = (
    ROUTINE * 1500
    + "id,note,password\n"
    + "".join(f"{n},{'x' * 70},{password}\n" for n, password in enumerate(PASSWORDS))
)


class Spy:
    """Makes redactors, and counts the bytes that they are given."""

    def __init__(self):
        self.size = 0

    def __call__(self):
        stream = Masker(b"key").stream()
        feed = stream.feed

        def counted(data):
            self.size += len(data)
            return feed(data)

        stream.feed = counted
        return stream


def as_format_1(folder):
    with closing(sqlite3.connect(folder / "outputs.db")) as database:
        database.executescript(
            "DROP TABLE masks; ALTER TABLE outputs DROP COLUMN masked; PRAGMA user_version = 1;"
            "ALTER TABLE outputs DROP COLUMN partial; ALTER TABLE outputs DROP COLUMN cr_ends"
        )


def streamed(folder, data, masker, limit=100_000_000):
    """Caches `data` as a command's output is cached, and returns what the stream made of it."""
    with OutputCache(folder, limit).writer("a") as writer:
        writer.write(data)
        recorder = MaskRecorder(masker.stream(), writer.masks)
        return b"".join([*map(recorder.feed, clean_stream([data])), recorder.finish()])


def reopened(folder):
    return OutputCache(folder).open("a", "cmd_001")


def test_an_output_of_format_1_is_masked_far_from_its_header_and_read_whole_only_once(tmp_path):
    store(tmp_path, FAR_TABLE)
    as_format_1(tmp_path)
    shown = ask(reopened(tmp_path), lines="-5")
    assert (shown.count("[masked:"), shown.count("cedar")) == (5, 0)
    spy = Spy()
    assert look_up(reopened(tmp_path), lines="-5", budget=20_000, redactor=spy).text == shown
    assert spy.size < 100_000
    assert "No line matches" in ask(reopened(tmp_path), lines="59000-", grep="cedar")


def test_a_cache_that_cannot_be_written_still_masks_far_from_a_header(tmp_path, monkeypatch):
    store(tmp_path, "id,note,password\n" + "".join(f"{n},x,cedar{n}!\n" for n in range(1000)))
    as_format_1(tmp_path)
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **more: connect(f"file:{path}?mode=ro", uri=True, **more)
    )
    shown = ask(reopened(tmp_path), lines="-5")
    assert (shown.count("[masked:"), shown.count("cedar")) == (5, 0)
    assert not reopened(tmp_path).masks.complete


@pytest.mark.parametrize("with_masks", [True, False])
def test_the_end_of_an_oversize_table_is_masked(tmp_path, with_masks):
    rows = (f"{n},{random_text(60, n).lower()},cedar{n}!\n" for n in range(12_000))
    text = "id,note,password\n" + "".join(rows)
    if with_masks:
        streamed(tmp_path, text.encode(), Masker(b"key"), limit=400_000)
    else:
        store(tmp_path, text, limit=400_000)
    output = reopened(tmp_path)
    shown = ask(output, lines="-5")
    assert output.gone
    assert (shown.count("[masked:"), shown.count("cedar")) == (5, 0)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_look_up_gives_what_the_stream_gave_though_the_secret_is_no_longer_known(tmp_path, codec):
    line = f"\x1b[31mé\x1b[0m sent amber-otter and amber-otter, {TOKEN} too\r\n"
    text = (line + ROUTINE * 50) * 700 + "a " * FRAME + "last amber-otter"
    stream = streamed(tmp_path, text.encode(codec), Masker(b"key", known=["amber-otter"]))
    view = View(reopened(tmp_path), Masker(b"key").stream)
    assert b"amber" not in stream
    is_same = b"".join(block.text for block in view.blocks(LineSpan(1, 40_000))) == stream
    assert is_same


def test_a_secret_that_was_learnt_after_the_output_is_masked(tmp_path):
    streamed(tmp_path, b"sent amber-otter\n", Masker(b"key"))
    knowing = Masker(b"key", known=["amber-otter"])
    assert "sent [masked:" in look_up(reopened(tmp_path), budget=999, redactor=knowing.stream).text


def test_a_line_whose_stored_mask_does_not_fit_is_withheld(tmp_path):
    with OutputCache(tmp_path).writer("a") as writer:
        writer.write(b"one\nnow sent amber-otter\nthree\n")
        recorder = MaskRecorder(Masker(b"key", known=["amber-otter"]).stream(), writer.masks)
        recorder.feed(b"one\nsent amber-otter\nthree\n")
        recorder.finish()
    shown = ask(reopened(tmp_path))
    assert "2: [withheld" in shown and "3: three" in shown and "otter" not in shown


def test_a_running_output_is_masked_and_says_where_it_breaks_off(tmp_path):
    rows = "".join(f"{n},x,cedar{n}!\n" for n in range(1000))
    with OutputCache(tmp_path).writer("a") as writer:
        writer.write(f"id,note,password\n{rows}1000,x,ced".encode())
        while reopened(tmp_path).total_lines < 1002:
            time.sleep(0.05)
        shown = ask(reopened(tmp_path), lines="-5")
        assert (shown.count("[masked:"), shown.count("ced")) == (4, 0)
        assert "Line 1002 breaks off" in shown
        writer.write(b"ar7!\n")
    assert "1002: 1000,x,[masked:" in ask(reopened(tmp_path), lines="-1")
