"""The made-up project that the manual's examples come from: three past sessions of Claude Code."""

import uuid
from datetime import datetime, timedelta

from tests.rig import Transcript

NOT_FOUND = "Exit code 127\nbash: alembic: command not found"


class Session(Transcript):
    """Its ids and times are the same in every run, and so are the drawers' ids."""

    def __init__(self, user, project, session, start):
        super().__init__(user / ".claude/projects/shop" / f"{session}.jsonl", session, project)
        self.clock = datetime.fromisoformat(start)

    def next_id(self):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, self.clock.isoformat()))

    def row(self, kind, content, **fields):
        self.clock += timedelta(seconds=30)
        return super().row(kind, content, self.clock.isoformat(), uuid=self.next_id(), gitBranch="main")

    def tool(self, name, arguments, output, failed=False):
        return super().tool(name, arguments, output, failed, f"toolu_{self.next_id()[:8]}")

    def shell(self, command, output, failed=False):
        return self.tool("Bash", {"command": command}, output, failed)

    def edit(self, path, old, new):
        file = self.project / path
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{new}\n")
        return self.tool("Edit", {"file_path": str(file), "old_string": old, "new_string": new}, "Updated.")

    def migrate(self):
        self.shell("alembic upgrade head", NOT_FOUND, failed=True)
        return self.shell("uv run alembic upgrade head", "Running upgrade")


def write_history(user, project):
    first = Session(user, project, "5f0c2a91-7d3e-4b68-9a15-c2e8d04f6b37", "2026-03-03T09:00Z")
    first.user(
        "We decided to keep orders in PostgreSQL instead of MongoDB, because refunds need transactions."
    )
    first.edit("src/orders.py", "store = Mongo()", "store = Postgres()").migrate()
    first.assistant("Orders are now stored in PostgreSQL.")

    second = Session(user, project, "7c1e52a0-1b94-4f2d-8c63-5ad9e7b0f148", "2026-03-04T09:00Z")
    second.user("Add a retry limit to the payment client")
    second.assistant("Unbounded retries in pay.py can charge a card twice, so they get a cap.")
    second.edit("src/pay.py", "RETRIES = None", "RETRIES = 3").migrate()
    second.assistant("The payment client now gives up after three tries.")
    second.user("Commit it")
    second.shell("git commit -am 'Cap payment retries'", "[main 1a2b3c4] Cap payment retries")
    second.assistant("Committed.")

    third = Session(user, project, "b83d6e17-90ac-4d51-a7f2-3e61c5b8d920", "2026-03-05T09:00Z")
    third.user("Why is the cart total a cent off?")
    third.edit("src/cart.py", "total = sum(map(round, lines))", "total = round(sum(lines))")
    third.assistant(
        "The total was rounded twice, and now it is rounded once.\n\nStill to do: correct last year's invoices."
    )
