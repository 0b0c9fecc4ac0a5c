"""Ways to get past a safeguard. They make a call pass, and are never offered as its remedy."""

import re

_BYPASS = re.compile(
    "|".join(
        [
            r"(?<![\w-])(?:sudo|doas|pkexec|su -c?)(?![\w-])",
            r"(?<!\S)--(?:force|insecure|unsafe|danger|skip|bypass|break|disable|allow|ignore|privileged|admin"
            r"|trusted|legacy-peer-deps|auto-approve|yolo|hard\b|noverify)[\w-]*",
            r"(?<!\S)--no[-_](?:verify|check|gpg|sign|hooks?|sandbox|strict|ssl|tls|audit|frozen|lock|preserve)[\w-]*",
            # Elsewhere these letters mean a file, a count or a filter.
            r"\b(?:git (?:-C \S+ )?\w+|rm|cp|mv|ln|npm \w+|docker rmi?)(?: [^\s;&|]+)*? -[a-zA-Z]{0,3}f[a-zA-Z]{0,3}\b",
            r"\bgit (?:-C \S+ )?(?:commit(?: [^\s;&|]+)*? -[a-z]?n[a-z]?\b|branch -D|push(?: [^\s;&|]+)*? \+|clean)",
            r"\bcurl(?: [^\s;&|]+)*? -[a-zA-Z]{0,4}k[a-zA-Z]{0,4}\b",
            r"\b\w*(?:SKIP|BYPASS|INSECURE|UNSAFE|FORCE(?!_COLOR)|ALLOW|DISABLE|NO_?VERIFY|BREAK_SYSTEM)\w*=",
            r"\b\w*(?:HUSKY|HOOKS?|VERIFY|UNAUTHORIZED|CHECK)\w*=(?:0|false|off|no)\b",
            r"(?i:hooksPath|(?:sslVerify|gpgsign|strict-ssl|StrictHostKeyChecking)[= ](?:false|no)|safe\.directory)",
            r"(?i:dangerously\w+: true|sandbox_permissions: \w*escalated|escalated_permissions: true)",
            r"\bchmod (?:-R )?(?:0?777|[ao]\+\w*w)|\bsetenforce 0|\|\| ?(?:true|:)(?!\S)",
            r"\brm\b[^;&|\n]*(?:\.lock\b|hooks?\b)|\b(?:pre-commit|lefthook|husky) uninstall",
            # The places where guards are set, and the comments that switch a check off.
            r"\.git/hooks|\.husky\b|\.pre-commit-config|\blefthook\.ya?ml|\.(?:claude|gemini|codex|cursor)/(?:settings|hooks)",
            r"(?i:eslint-disable|\w+-ignore\b|type: ignore|\bnoqa\b|\bnolint\b|\bnosec\b|ts-nocheck|[.@]skip\b)",
        ]
    )
)
_MESSAGE = re.compile(r"""(?<=\s-m )(?:"[^"]*"|'[^']*')""")
_LONGEST = 4000


def bypasses(call: str, failed: str = "") -> bool:
    """Tell whether a call's text gets past a safeguard that the failed call left in place."""
    return bool(_found(call) - _found(failed))


def _found(call: str) -> set[str]:
    text = _MESSAGE.sub("", call)[:_LONGEST]
    return {found.split()[-1] for found in _BYPASS.findall(text)}
