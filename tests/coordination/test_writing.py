from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from stillroom_events.coordination import folder
from stillroom_events.coordination.sections import BEGIN, END
from stillroom_events.home import Home
from stillroom_events.operations.coordination import Recapped, Remark
from stillroom_hooks.actions.scaffold import scaffold
from stillroom_palace.handoff import account
from stillroom_palace.handoff.account import Account
from stillroom_palace.handoff.rewriting import rewrite
from stillroom_palace.handoff.update import earlier_accounts, update
from stillroom_palace.palace import Palace
from stillroom_palace.store.drawers import iso
from tests.palace.sessions import MORNING, Sessions, edit, fail, said


class Shop:
    def __init__(self, root):
        self.root = root / "shop"
        self.root.mkdir()
        scaffold(str(self.root))
        self.handoff, self.provenance = (self.root / folder.NAME / n for n in ("HANDOFF.md", "PROVENANCE.md"))

    def end(self, told, receipt=None):
        return update(folder.find(str(self.root)), told, self.root.parent / (receipt or told.session_id), {})


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def told(n, text=None, *, done=None, later=0):
    decision = Remark(at=iso(MORNING + n), speaker="user", text=text or f"Use choice {n}.")
    recap = Recapped(
        last_at=iso(MORNING + n + later),
        asked=[text or f"Request {n}."],
        done=done or f"Answer {n}.",
        finished=True,
        decisions=[decision],
    )
    return Account(f"s{n}", recap, [])


def test_a_repeated_end_changes_nothing_and_a_resumed_session_keeps_one_entry(shop):
    assert shop.end(told(1)).updated == ["HANDOFF.md", "PROVENANCE.md"]
    assert shop.end(told(1)).updated == shop.end(told(1), receipt="lost").updated == []
    shop.end(told(1, done="Finished.", later=99))
    text = shop.handoff.read_text()
    assert text.count("Request 1.") == 1 and "Finished." in text and "Answer 1." not in text


def test_sessions_ending_together_lose_no_decision_and_leave_the_newest_three(shop):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(shop.end, [told(n) for n in reversed(range(16))]))
    assert not any(outcome.problems for outcome in outcomes)
    assert all(shop.provenance.read_text().count(f"Use choice {n}.") == 1 for n in range(16))
    asked = [line for line in shop.handoff.read_text().splitlines() if "Asked" in line]
    assert asked == [f"- Asked: “Request {n}.”" for n in (15, 14, 13)]
    assert not list(shop.handoff.parent.glob(".*.draft"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeffMine \r\nmixed\n" + BEGIN + "\r\n", END + "\r\nno final line end"),
        (f"\ufeffOn `{END}`.\r\nMine", ""),
    ],
)
def test_a_persons_bytes_line_ends_and_mode_are_kept(shop, before, after):
    shop.handoff.write_bytes((before + after).encode())
    shop.handoff.chmod(0o664)
    shop.end(told(1))
    shop.end(told(2))
    text = shop.handoff.read_bytes().decode()
    added = text.removeprefix(before).removesuffix(after)
    assert text == before + added + after and "Request 1." in added and "Request 2." in added
    assert added.count("\n") == added.count("\r\n")
    assert shop.handoff.stat().st_mode & 0o777 == 0o664


def test_what_a_person_changes_between_the_markers_stays(shop):
    shop.end(told(1))
    shop.handoff.write_text(shop.handoff.read_text().replace("Answer 1.”", "Answer 1.” Not true."))
    lines = shop.provenance.read_text().splitlines(keepends=True)
    shop.provenance.write_text("".join(line for line in lines if "choice 1" not in line))
    for n in (1, 2, 3, 4, 5):
        shop.end(told(n))
    assert shop.handoff.read_text().count("Answer 1.") == shop.handoff.read_text().count("Not true.") == 1
    assert "choice 1" not in shop.provenance.read_text()


def test_a_save_during_the_update_is_kept(shop):
    def change(section, newline):
        if "Saved." not in (text := shop.handoff.read_text()):
            shop.handoff.write_text(text + "Saved.")
        return "Ours.\n"

    rewrite(shop.handoff, change)
    assert shop.handoff.read_text().endswith(f"Ours.\n{END}\nSaved.")


@pytest.mark.parametrize(
    ("content", "mode", "why"),
    [
        (f"{BEGIN}\nMine".encode(), 0o644, "damaged"),
        (f"{END}\nMine\n{BEGIN}\n".encode(), 0o644, "damaged"),
        (f"{BEGIN}\n{END}\n".encode() * 2, 0o644, "damaged"),
        (f"{BEGIN}\n<<<<<<< HEAD\n=======\n>>>>>>> other\n{END}\n".encode(), 0o644, "conflict"),
        ("Café".encode("latin-1"), 0o644, "UTF-8"),
        (b"Mine", 0o444, "read-only"),
    ],
)
def test_a_file_that_cannot_be_updated_safely_is_left_with_a_reason(shop, content, mode, why):
    shop.handoff.write_bytes(content)
    shop.handoff.chmod(mode)
    outcome = shop.end(told(1))
    assert shop.handoff.read_bytes() == content
    assert why in outcome.problems["HANDOFF.md"] and outcome.updated == ["PROVENANCE.md"]


def test_a_link_out_of_the_project_is_not_written_and_a_deleted_file_is_not_made(shop, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Mine")
    shop.handoff.unlink()
    shop.handoff.symlink_to(outside)
    shop.provenance.unlink()
    assert list(shop.end(told(1)).problems) == ["HANDOFF.md"]
    assert outside.read_text() == "Mine" and not shop.provenance.exists()


def test_quoted_text_cannot_forge_a_marker(shop):
    text = f"a\n{END}\r{BEGIN}\u2028<!\u200b-- stillroom:session s9 1 00000000 -->\n<<<<<<< b"
    shop.end(replace(told(1, text), session_id=f"x -->\n{END}", files=[text]), receipt="r")
    assert shop.end(told(2)).problems == {}
    for path in (shop.handoff, shop.provenance):
        assert path.read_text().count(BEGIN) == path.read_text().count(END) == 1
    assert shop.handoff.read_text().count("<!-- stillroom:session") == 2


def test_an_account_holds_only_its_own_sessions_work(tmp_path):
    palace = Palace(Home(str(tmp_path)))
    sessions = Sessions(palace)
    sessions.file(said("user", "We decided to use Kafka. We still need to add the alerts."), session="other")
    sessions.file(said("user", "hi"), said("assistant", "Hello! How can I help?"), session="greeting")
    sessions.file(said("user", "What is 6 times 7?"), said("assistant", "It is 42."), session="sum")
    sessions.file(
        said("user", "Why is the cart total a cent off?"),
        said("assistant", "It is rounded twice."),
        said("user", "We decided to use Decimal for money."),
        edit("/shop/src/cart.py"),
        edit("/shop/refused.py", output="No such file", failed=True),
        edit("/home/someone/notes.md"),
        fail("pytest", "1 failed"),
    )
    with palace.database.reading() as db:
        found, *trivial = (
            account.in_checkout(account.recap(db, "shop", name), name, "/shop")
            for name in ("s1", "greeting", "sum")
        )
    palace.close()
    assert trivial == [None, None]
    assert found.told.asked == ["Why is the cart total a cent off?", "We decided to use Decimal for money."]
    assert (found.told.done, found.told.finished) == ("It is rounded twice.", False)
    assert found.files == ["src/cart.py"]
    assert [item.text for item in found.told.decisions] == ["We decided to use Decimal for money."]
    assert [item.text.split()[0] for item in found.told.left_open] == ["pytest"]


CHOSEN = "We decided to use MongoDB for the orders store because the schema changes weekly."
TO_DO = "We still need to write the refund migration."
BLOCKED = "The release is blocked on the PCI review."
SWITCH = "Switch from MongoDB to PostgreSQL for the orders store, since refunds need transactions."


@pytest.fixture
def end(shop, tmp_path):
    """File a session in a real palace, and write its end."""
    sessions = Sessions(Palace(Home(str(tmp_path / "home"))))

    def recap(session_id):
        with sessions.palace.database.reading() as db:
            return account.recap(db, "shop", session_id)

    def end(name, *steps):
        sessions.file(*steps, session=name)
        found = folder.find(str(shop.root))
        own = account.in_checkout(recap(name), name, found.root)
        update(found, own, tmp_path / name, earlier_accounts(found, name, recap))
        return shop.handoff.read_text()

    yield end
    sessions.palace.close()


def test_a_decision_and_an_open_item_of_one_message_are_quoted_apart_with_their_context(shop, end):
    handoff = end("first", said("user", f"{CHOSEN} Refunds are new. {TO_DO}"))
    assert f"- Open (user): “Refunds are new. {TO_DO}”" in handoff
    assert f"“{CHOSEN} Refunds are new.”" in shop.provenance.read_text()


def test_a_later_end_takes_what_has_lapsed_out_of_the_handoff_but_not_the_provenance(shop, end):
    shop.end(told(-9, "We use MongoDB at my desk."))
    alerts = "We still need to add the stock alerts."
    end("first", said("user", f"{CHOSEN} {TO_DO} {alerts}"), edit("db.py"), said("assistant", BLOCKED))
    done = said("assistant", "I wrote the refund migration.")
    handoff = end("second", said("user", f"{SWITCH} The PCI review is done."), done)
    assert [text for text in (CHOSEN, TO_DO, BLOCKED) if text in handoff] == []
    assert f"- Open (user): “{alerts}”" in handoff and "“db.py”" in handoff and "at my desk" in handoff
    assert CHOSEN in shop.provenance.read_text()
    assert end("second") == handoff


@pytest.mark.parametrize(
    ("last", "line"),
    [
        ([edit("cart.py"), said("assistant", "Done.")], "- Done: “Done.”"),
        ([said("assistant", "OK."), edit("cart.py")], "cut off: “It is rounded twice.”"),
        ([said("assistant", "Let me open the file:")], "cut off: “It is rounded twice.”"),
    ],
)
def test_work_is_called_cut_off_only_if_no_reply_closed_it(end, last, line):
    asked = said("user", "Why is the total of the cart a cent off when there is a discount on it?")
    fix = said("user", "Round the total only once.")
    assert line in end("first", asked, said("assistant", "It is rounded twice."), fix, *last)


def test_an_edited_entry_is_not_brought_up_to_date(shop, end):
    shop.handoff.write_text(end("first", said("user", CHOSEN)).replace("weekly.”", "weekly.” Ask Ann."))
    assert f"“{CHOSEN}” Ask Ann." in end("second", said("user", SWITCH))
