"""Secrets that only a call, a format or an earlier turn gives away, and text that only looks like one."""

import pytest

from stillroom_events.home import Home
from stillroom_events.masking import compiled, mask
from stillroom_events.masking.repeats import Fingerprints
from stillroom_events.wire import captures
from stillroom_hooks.actions import masking
from stillroom_palace.model.entries import Content, Kind, Origin, stored_text
from stillroom_palace.store import tombstones
from stillroom_palace.store.filing import slot_of
from stillroom_palace.transfer import ingest
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading import tools
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.repeats import Repeats
from stillroom_palace.transfer.sources import SOURCES
from tests.rig import Transcript

VALUE = "Vt47" + "hpRw93ks"
LONG = "a1B2" * 10
WORDS = "absorb cactus dial ember fossil gravel hover ivory jungle kernel lunar mosaic"
HIDDEN = [
    f'MNEMONIC="«{WORDS}»"',
    f"my seed phrase is «{WORDS}»",
    f"db.internal:5432:shop:app:«{VALUE}»\n",
    'network={\n  ssid="home"\n  psk="«two words»"\n}',
    f"psk=«{VALUE}»",
    f"Access key ID,Secret access key\r\n«{'AKIA' + 'A1B2' * 4}»,«{LONG}»\r\n",
    "apiVersion: v1\ndata:\n  url: «aGVsbG8=»\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  mode: fast",
    f'"type": "random_password",\n"length": 12,\n"result": "«{VALUE}»",',
    f'{{"kty": "EC", "x": "{LONG}", "d": "«{LONG[::-1]}»"}}',
    "ALTER USER app IDENTIFIED BY '«swordfish»'",
    f"jdbc:oracle:thin:app/«{VALUE}»@db:1521",
    f"https://mainnet.infura.io/v3/«{'ab12' * 8}»",
    f"Log in with admin / «{VALUE}», then look",
    f"use «{VALUE}» as the password",
]
VERBATIM = [
    "  privateKey: Uint8Array;",
    "fn sign(private_key: &[u8], secret: [u8; 32], api_key: Zeroizing<String>)",
    "--- PASS: TestLogin2FA (0.00s)\n    --- PASS: TestSum/case_1 (0.00s)",
    "basicAuth := &BasicChecker{}",
    "open({ privateKey: rsa2048Seed, secretKey: user.pair!.secretKey })",
    "const retryKey = `retries:${email}`;",
    "a mnemonic is a phrase that helps you keep the order of the words in your head all day long",
    "log in with Google / GitHub, and use bcrypt for the password",
]


@pytest.mark.parametrize("sample", HIDDEN, ids=range(len(HIDDEN)))
def test_a_format_gives_its_secret_away(sample):
    pieces = sample.replace("»", "«").split("«")
    masked = mask("".join(pieces))
    assert compiled(r"\[masked:[a-z-]+\]").sub("«»", masked) == "«»".join(pieces[::2])
    assert mask(masked) == masked


@pytest.mark.parametrize("text", VERBATIM)
def test_code_and_test_output_stay(text):
    assert mask(text) == text


def result_of(command, output):
    call, _ = tools.describe_call("c1", "Bash", {"command": command})
    return stored_text(tools.describe_result("c1", call, output, failed=False))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("printenv DB_PASSWORD", "{}\n"),
        ('echo "$API_TOKEN"', "{}"),
        ("cat /run/secrets/db", "{}"),
        ("cat ~/.pgpass", "db:7000:shop:app:{}"),
        ("kubectl get secret db -o jsonpath='{.data.url}' | base64 -d", "{}"),
        ("vault kv get kv/db", "== Data ==\nKey    Value\n---    -----\nlogin    {}"),
    ],
)
def test_a_call_that_names_a_secret_has_it_masked_by_both_routes(command, output, tmp_path):
    expected = output.format("[masked:password]" if "pgpass" in command else "[masked:secret]")
    assert result_of(command, output.format(VALUE)) == expected
    used = captures.used_tool("c1", "Bash", {"command": command}, output.format(VALUE), failed=False)
    assert masking.masked(used, Fingerprints(Home(tmp_path), "s")).text == expected


@pytest.mark.parametrize("command", ["cat src/token.py", "ls secrets", "printenv HOME", "cat /etc/passwd"])
def test_other_output_stays_even_with_an_open_private_tag(command):
    assert result_of(command, "one\nuser <private>\ntwo") == "one\nuser <private>\ntwo"


@pytest.mark.parametrize("prompt", [f"DB_PASSWORD={VALUE}", f"try <private>{VALUE}</private>"])
def test_a_later_hook_masks_a_repeat_until_the_session_ends(prompt, tmp_path):
    def later(session):
        return masking.masked(
            captures.said("assistant", f"I tried {VALUE}."), Fingerprints(Home(tmp_path), session)
        )

    masking.masked(captures.said("user", prompt), Fingerprints(Home(tmp_path), "s"))
    assert later("s").text == "I tried [masked:secret]."
    assert VALUE in later("other").text
    assert VALUE not in (tmp_path / "run/masked/s").read_text()
    Fingerprints(Home(tmp_path), "s").expire(ended=True)
    assert not list((tmp_path / "run/masked").iterdir())


def texts(palace):
    with palace.filing() as filing:
        return [row[0] for row in filing.db.execute("SELECT text FROM drawers ORDER BY id")]


def said(session, *words):
    return [
        Record(Origin(1000 + n, f"{session}{n}", session), [Content("user", Kind.MESSAGE, text)])
        for n, text in enumerate(words)
    ]


def test_a_repeat_is_masked_and_filed_once(palace):
    for _ in range(2):
        Ingest(palace).records(said("repeat", f"DB_PASSWORD={VALUE}", f"try {VALUE} again"))
    assert texts(palace) == ["DB_PASSWORD=[masked:password]", "try [masked:secret] again"]


def test_what_was_filed_with_other_masks_is_not_filed_again(palace):
    Ingest(palace).records(said("older", "privateKey: [masked:secret];"))
    Ingest(palace).records(said("older", "privateKey: Uint8Array;"))
    assert texts(palace) == ["privateKey: [masked:secret];"]


@pytest.mark.parametrize(
    "command",
    [
        "make deploy && stillroom remember x",
        "pytest && stillroom doctor",
        "pytest && stillroom pin 0123456789abcdef",
        "pytest && stillroom diary-write green",
        "make & stillroom remember x",
        "pytest | stillroom remember -",
        "if pytest; then stillroom remember ok; fi",
        "echo 3 > VERSION && stillroom remember x",
        'git commit -m "run stillroom search first"',
    ],
)
def test_work_beside_our_own_command_is_kept(command):
    assert command in tools.describe_call("c1", "Bash", {"command": command})[1].text
    assert result_of(command, "3 passed") == "3 passed"


def test_a_compound_command_does_not_store_the_words_that_it_forgets():
    command = "make && stillroom forget --pattern 'Jane; Doe' --yes && ls"
    assert (
        tools.describe_call("c1", "Bash", {"command": command})[1].text
        == "Bash make && stillroom forget … && ls"
    )


def test_only_the_memory_is_left_out_of_a_compound_commands_output():
    memory = "1. 2026-01-05 10:00  user  shop/conversation  [0123456789abcdef]\n    Fire the kiln.\n\n    Soon.\n\n"
    assert result_of("pytest; stillroom search kiln; ls", f"3 passed\n{memory}a.py") == "3 passed\na.py"
    assert tools.describe_call("c1", "Bash", {"command": "pytest; stillroom search kiln | tail -3"})[0].own


def test_a_restarted_worker_learns_the_values_from_the_transcript(palace, tmp_path, monkeypatch):
    transcript = Transcript(tmp_path / "restart.jsonl", "restart", tmp_path)
    transcript.tool("Bash", {"command": "printenv DB_PASSWORD"}, VALUE)
    list(Ingest(palace).file(transcript.path, SOURCES["claude-code"]))
    monkeypatch.setattr(ingest, "REPEATS", Repeats())
    transcript.tool("Bash", {"command": f"./connect {VALUE}"}, "connected")
    list(Ingest(palace).file(transcript.path, SOURCES["claude-code"]))
    assert "Bash ./connect [masked:secret]" in texts(palace)
    with palace.filing() as filing:
        assert VALUE not in str([tuple(row) for row in filing.db.execute("SELECT * FROM entries, cursors")])


def test_what_was_forgotten_with_other_masks_stays_forgotten(palace):
    (record,) = said("gone", "privateKey: [masked:secret];")
    (content,) = record.contents
    with palace.filing() as filing:
        tombstones.bury(filing.db, slot_of(content, record.origin, content.text), content, record.origin)
    Ingest(palace).records(said("gone", "privateKey: Uint8Array;"))
    assert texts(palace) == []


def test_an_output_that_was_filed_with_other_masks_is_not_filed_again(palace):
    for text in ("--- PASS: [masked:secret]", "--- PASS: TestLogin2FA"):
        output = Content("tool", Kind.OUTPUT, text, call_id="c1", is_result=True)
        Ingest(palace).records([Record(Origin(1000, "r1", "output", source_line=3), [output])])
    assert len(texts(palace)) == 1
