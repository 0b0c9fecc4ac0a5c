"""A palace's side of sharing: what it sends, and what it makes of what arrives. It knows no server.

A machine pushes a wing only when it has pulled all of it. So every conflict is settled here, by one rule that
needs no clock: an erasure always wins, and otherwise the change that reaches the server last.
"""
