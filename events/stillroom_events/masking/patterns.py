"""What a pattern for secrets is made of, and the secrets that are known by their shape alone.

A pattern's regex is tried only where one of its triggers begins. To keep masking linear, a regex either
gives up within a bounded distance or matches all it has read, so that the scan resumes beyond it.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Span = tuple[int, int, str]


class SecretPattern:
    """One way to spot a secret. In `sample`, the part between « and » is what must be masked."""

    __slots__ = ("judge", "kind", "needs", "plausible", "regex", "sample", "triggers")

    def __init__(
        self,
        kind: str,
        triggers: str,
        regex: str,
        sample: str,
        judge: str = "whole",
        needs: str = "",
        plausible: Callable[[str, int], bool] | None = None,
    ) -> None:
        self.kind = kind
        self.triggers = tuple(triggers.split("|"))
        self.regex = regex
        self.sample = sample
        self.judge = judge  # By name, so that text in which nothing matches never loads the judges.
        self.needs = needs  # A second literal, for a trigger too common to justify compiling.
        # The same where no literal will do. It must pass all that the regex matches.
        self.plausible = plausible


def _vendor(kind: str, prefixes: str, body: str, sample_body: str = "a1B2" * 12) -> SecretPattern:
    regex = "(?:" + prefixes.replace(".", r"\.") + ")" + body
    return SecretPattern(kind, prefixes, regex, f"use «{prefixes.split('|')[0]}{sample_body}» here", "token")


_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = r"[\w-]"

# Case-sensitive. Each starts a word of at least SHORTEST_TOKEN letters, digits, `_`, `-` and `.`.
SHORTEST_TOKEN = 20
TOKENS = (
    _vendor("aws-key-id", "AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b", "A1B2" * 4),
    _vendor("github-token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"\w{20,}"),
    _vendor("gitlab-token", "glpat-|gldt-|glrt-|glptt-|glcbt-", r"[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    _vendor("anthropic-key", "sk-ant-", _URL_SAFE + "{16,}"),
    _vendor("openai-key", "sk-", _URL_SAFE + "{20,}"),
    _vendor("slack-token", "xoxb-|xoxp-|xoxa-|xoxs-|xoxr-|xoxe-|xoxc-|xapp-", _URL_SAFE + "{15,}"),
    _vendor("stripe-key", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", _ALNUM + "{14,}"),
    _vendor("google-key", "AIza|GOCSPX-", _URL_SAFE + "{28,}"),
    _vendor("google-token", "ya29.", r"[\w.-]{20,}"),
    _vendor("npm-token", "npm_", _ALNUM + "{36,}"),
    _vendor("pypi-token", "pypi-Ag", _URL_SAFE + "{30,}"),
    _vendor("huggingface-token", "hf_", _ALNUM + "{30,}"),
    _vendor("sendgrid-key", "SG.", r"[\w-]{16,32}\.[\w-]{16,}", "a1" * 11 + "." + "B2" * 21),
    _vendor("twilio-key", "SK", r"[0-9a-f]{32}\b", "a1b2" * 8),
    _vendor("digitalocean-token", "dop_v1_|doo_v1_", _ALNUM + "{40,}"),
    _vendor("shopify-token", "shpat_|shpss_|shpca_", _ALNUM + "{32,}"),
    _vendor("docker-token", "dckr_pat_", _URL_SAFE + "{20,}"),
    _vendor("vault-token", "hvs.|hvb.", _URL_SAFE + "{24,}"),
    _vendor("stillroom-key", "stillroom_key_", _ALNUM + "{32,}"),
    _vendor("age-key", "AGE-SECRET-KEY-", _ALNUM + "{40,}"),
    _vendor("api-key", "gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|nfp_|dapi", _ALNUM + "{32,}"),
    _vendor("api-key", "sb_secret_|tskey-|sntrys_|glsa_|ATATT3|PMAK-|lsv2_", r"[\w=-]{24,}"),
    SecretPattern(
        "private-key",
        "LS0tLS1CRUdJTi",
        r"LS0tLS1CRUdJTi[A-Za-z\d+/]{18,}+=*",
        "id_rsa: «LS0tLS1CRUdJTi" + "BSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlF»",
        "encoded_key",
    ),
    # `{"auths":` in base64, as in a Kubernetes pull secret.
    _vendor("docker-config", "eyJhdXRocyI6", r"[A-Za-z\d+/]{20,}=*"),
    SecretPattern(
        "jwt",
        "eyJ",
        r"eyJ[\w-]{10,}+((?:\.[\w-]*+){1,3}\.[\w-]++|\.eyJ[\w-]++)?",
        "got «ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0.c2lnbmF0dXJl».",
        "jwt",
    ),
)
