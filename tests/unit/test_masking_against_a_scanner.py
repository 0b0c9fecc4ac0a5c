"""What detect-secrets finds is masked. Each sample is first shown to be one that its detector knows."""

import pytest
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

from stillroom_events.masking import mask

DETECTORS = {found.__name__: found for found in get_mapping_from_secret_type_to_class().values()}
MIXED, HEX = "a1B2c3D4" * 12, "a1b2c3d4" * 8
SAMPLES = [
    ("ArtifactoryDetector", "use {}", "AKCp" + MIXED[:40]),
    ("AWSKeyDetector", "use {}", "AKIA" + MIXED[:16].upper()),
    ("AzureStorageKeyDetector", "AccountKey={}", MIXED[:86] + "=="),
    ("BasicAuthDetector", "https://ann:{}@example.com", MIXED[:12]),
    ("CloudantDetector", "cloudant_password = '{}'", HEX),
    ("DiscordBotTokenDetector", "discord.run('{}')", f"M{MIXED[:23]}.{MIXED[:6]}.{MIXED[:27]}"),
    ("GitHubTokenDetector", "use {}", "gh" + "p_" + MIXED[:36]),
    ("GitLabTokenDetector", "use {}", "gl" + "pat-" + MIXED[:20]),
    ("IbmCloudIamDetector", "ibm_cloud_iam_api_key = '{}'", MIXED[:44]),
    ("IbmCosHmacDetector", "cos_hmac_secret_access_key = '{}'", HEX[:48]),
    ("JwtTokenDetector", "use {}", "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0.c2lnbmF0dXJl"),
    ("KeywordDetector", 'db_pass = "{}"', MIXED[:10]),
    ("KeywordDetector", "private_key: '{}';", MIXED[:10]),
    ("MailchimpDetector", "use {}", HEX[:32] + "-us12"),
    ("NpmDetector", "//registry.example.com/:_authToken={}", "npm_" + MIXED[:36]),
    ("OpenAIDetector", "use {}", f"sk-{MIXED[:20]}T3Blb" + f"kFJ{MIXED[:20]}"),
    ("PypiTokenDetector", "use {}", "pypi-AgEIcH" + "lwaS5vcmc" + MIXED[:72]),
    ("SendGridDetector", "use {}", f"SG.{MIXED[:22]}.{MIXED[:43]}"),
    ("SlackDetector", "use {}", "xox" + "b-123456789-987654321-" + HEX[:24]),
    ("SoftlayerDetector", "softlayer_api_key = '{}'", HEX),
    ("SquareOAuthDetector", "use {}", "sq0" + "csp-" + MIXED[:43]),
    ("StripeDetector", "use {}", "sk_" + "live_" + MIXED[:24]),
    ("TelegramBotTokenDetector", "{}", "123456789:AA" + MIXED[:33]),
    ("TwilioKeyDetector", "use {}", "SK" + HEX[:32]),
]


@pytest.mark.parametrize(("detector", "line", "secret"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_what_the_scanner_finds_is_masked(detector, line, secret):
    assert list(DETECTORS[detector]().analyze_string(line.format(secret)))
    assert secret[-10:] not in mask(line.format(secret))
