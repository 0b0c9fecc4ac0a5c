"""What file readers, diff and grep put before each line, which a pattern over several lines must pass."""

from __future__ import annotations

# `?` is what becomes of `→` in the lower-cased text.
_NUMBER = r" {0,9}\d{1,7}(?:[→?\t:|-]|\\t)"
_FILE = r"[\w./@-]{1,160}?(?:[:-]\d{1,7}[:-]|\.[a-z]{2,10}(?:-|:(?![ \r\n]))(?!\d))"
PLACE = f"(?:{_NUMBER}|{_FILE})"
# A dash and one space open an item of a list.
MARK = r"(?:[+#>]|-(?! [^\s|]|-[a-z]|----[^-]))"
PREFIX = f"{PLACE}?{MARK}?"
# One blank, or the end of a line with the prefix of the next.
BLANK = rf"(?:[ \t\r]|\\?\r?\n(?>{PREFIX}))"
