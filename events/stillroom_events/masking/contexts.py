"""Secrets that are known by the syntax around them, or by the name that they are assigned to."""

from __future__ import annotations

from stillroom_events.masking.commands import COMMANDS, LITERAL, SECRET_NAME, name_follows
from stillroom_events.masking.lines import BLANK, PREFIX
from stillroom_events.masking.names import NAME_TRIGGERS
from stillroom_events.masking.patterns import SecretPattern

_PEM_SAMPLE = "-----BEGIN RSA PRIV" + "ATE KEY-----\n" + "MIIE" * 16
_PEM_END = "\n-----END RSA PRIV" + "ATE KEY-----"
_PEM_LABEL = r"[a-z\d ]{0,20}private key(?: block)?-----"
_READERS = "define(|env(|env.get(|env.fetch(|environ.get(|environ.setdefault(|etproperty("
_READERS += "|header(|headers.set("
_TYPE = r"(?:[a-z&]{3,9}(?: \| none)?|(?:optional|final)\[[a-z]{3,9}\]|&'static str)"
_SPOKEN = (
    r"(?: (?:for|to|of|on)(?: [\w.@'-]{1,40}){1,4}?)?"
    r"(?: is| was|'s| to| should be)(?: now| set to| still)?:? "
    r"""(?:["'`“]([^\s"'`]{1,200})["'`]|(\S{1,200}))"""
)


def _sign_follows(text: str, start: int) -> bool:
    """Most words such as "passed" and "tokens" are no name in an assignment."""
    after_name = text[start : start + 120].lstrip("abcdefghijklmnopqrstuvwxyz0123456789_-")
    rest = after_name.lstrip("\\\"']* \t")
    if rest.startswith(("\r", "\n")):
        return "value: " in text[start : start + 300]
    return rest.startswith((":", "=", "?=", "[] =", "[]=", "string ="))


def _names_a_secret(text: str, start: int) -> bool:
    """Most fields called `name` or `key` hold no secret's name."""
    field = text[start : start + 160].lstrip("abeiklmnrvy")
    if not (field.lstrip("\\\"' ").startswith((":", "=", ">")) or text.startswith('variable "', start)):
        return False
    name = field.lstrip("\\\"' :=>")
    name = name.removesuffix(name.lstrip("abcdefghijklmnopqrstuvwxyz0123456789_./:-"))
    return any(map(name.__contains__, NAME_TRIGGERS))


# Matched against lower-cased text.
CONTEXTS = (
    SecretPattern(
        "private-key", "-----begin ", "-----begin " + _PEM_LABEL, f"«{_PEM_SAMPLE}{_PEM_END}»", "private_key"
    ),
    SecretPattern(
        "private-key",
        "-----end ",
        "-----end " + _PEM_LABEL,
        f"$ tail\n«{'MIIE' * 16}{_PEM_END}»",
        "private_key_tail",
    ),
    SecretPattern(
        "password",
        "://",
        r"""://[^\s:/\[\]"'<>]{0,100}+:((?:(?!://)[^\s@"]){0,2000}+"""
        r"""(?:@(?:[^\s@/"',]{0,100}+|(?!localhost)\w{1,20}/[^\s@/"',]{1,40}+)(?=@)){0,5})@(?=[\w\[$/{])""",
        "postgres://app:«p@ss/w#rd»@db.internal:5432/orders",
        "url_password",
        needs="@",
    ),
    SecretPattern(
        "secret",
        "https://|http://",
        r"https?://(?=[a-z]{0,99}\d)([a-z\d]{20,200}+)(?::(?:x-oauth-basic|x)?)?@",
        "origin https://«" + "ab12" * 10 + "»@github.com/a/b.git (fetch)",
        needs="@",
    ),
    SecretPattern(
        "password", "@tcp(|@unix(", r"@(?:tcp|unix)\(", "app:«p@ss/w#rd»@tcp(db:3306)/orders", "dsn"
    ),
    SecretPattern(
        "secret",
        "://api.telegram.org/",
        r"://api\.telegram\.org/bot\d{5,12}:([\w-]{30,})",
        "https://api.telegram.org/bot123456789:«" + "a1B2" * 9 + "»/getMe",
    ),
    SecretPattern(
        "webhook",
        "hooks.slack.com/|/api/webhooks/",
        r"(?:hooks.slack.com/\w{1,12}/|/api/webhooks/\d{15,22}/)([\w/-]{20,})",
        "https://hooks.slack.com/services/«T01/B02/" + "a1B2" * 6 + "»",
    ),
    SecretPattern(
        "authorization",
        "authorization",
        r"""authorization[\\"'\]]{0,3} ?(?:[:=]|,(?= ?["']b)) {0,4}[\\"'`]{0,3}"""
        r"""(?:(?:bearer|basic|token|bot|apikey|key) )?"""
        r"([\w.~+/=:|-]{4,}+)(?![(\[])",
        "Authorization: Basic «dXNlcjpw" + "YXNz»",
        "credential",
    ),
    SecretPattern(
        "authorization", "bearer ", r"bearer ([\w.~+/=|-]{11,}+)", "Bearer «a1B2c3" + "d4E5f6»", "credential"
    ),
    SecretPattern(
        "cookie",
        "cookie:|cookie\"|cookie'|cookie\\",
        r"""cookie[\\"']{0,3}: {0,4}[\\"']{0,3}"""
        r"""([\w.-]{1,80}=(?:[^\s"'`\\]|(?<=;) |(?<==)"[^\s"]{1,999}")++)""",
        "-H 'Cookie: «sid=a1B2c3; theme=dark»' -v",
    ),
    *COMMANDS,
    SecretPattern(
        "secret",
        _READERS,
        "(?:" + _READERS.replace(".", r"\.").replace("(", r"\(") + ")"
        rf"""{BLANK}{{0,40}}+["']{SECRET_NAME}["']"""
        rf"(?:\s{{0,9}},{BLANK}{{0,40}}+(?:default ?= ?)?| ?\) (?:or|\|\||\?[?:]) ){LITERAL}",
        "os.getenv('API_KEY', '«a1B2c3d4»')",
        "literal",
        plausible=name_follows,
    ),
    SecretPattern(
        "secret",
        "process.env.",
        rf"process\.env\.{SECRET_NAME} (?:\|\||\?\?) {LITERAL}",
        "process.env.API_KEY || '«a1B2c3d4»';",
        "literal",
        plausible=name_follows,
    ),
    SecretPattern(
        "password",
        "identified by '|password '",
        r"(?:(?:(?<=['\"`] )|(?<=\w )(?=[^\n;]{1,200}';))identified by"
        r"|(?:(?<=with )|(?<=login )|(?<=encrypted ))password) '([^'\n]{1,200})'",
        "CREATE USER app WITH PASSWORD '«swordfish»';",
    ),
    SecretPattern(
        "password",
        "password>|machine ",
        r"password>([^\s<]{1,200})</|machine \S{1,99}+"
        rf"{BLANK}{{1,20}}+login \S{{1,99}}+{BLANK}{{1,20}}+password (\S++)",
        "<password>«swordfish»</password>",
        needs="password",
    ),
    SecretPattern(
        "password",
        "password by '",
        r"(?<=_)password by '([^'\n]{1,200})'",
        "IDENTIFIED WITH mysql_native_password BY '«swordfish»';",
    ),
    SecretPattern(
        "password",
        "auth=(|basicauth(|.login(|password(\"|password('|password\", |password', ",
        r"""(?:(?:auth=|basicauth|\.login)\((?:"[^"\n]{1,80}"|'[^'\n]{1,80}'), ?|(?<=set)password\("""
        rf"""|(?<=["']#)password["'], ){LITERAL}\)""",
        'requests.get(url, auth=("ann", "«swordfish»"))',
        "argument",
    ),
    SecretPattern(
        "secret",
        "key>|secret>|token>",
        r"(?:key|secret|token)>([^\s<]{1,2000}+)</([\w:.-]{1,80}+)>",
        "<ApiKey>«a1B2c3d4»</ApiKey>",
        "element",
        needs="</",
    ),
    SecretPattern(
        "secret",
        "name|key|variable ",
        r"""(?:(?:name|key)(?:\\?["']? {0,20}+(?:=>|[:=]) {0,20}+\\?["']?|>)|variable ")"""
        rf"""(?=[a-z\d_./:-]{{0,60}}?(?:{"|".join(NAME_TRIGGERS)}))([\w./:-]{{2,100}}+)"""
        r"""(?:\\?["']|(?=[,<\r\n]| {1,20}#))""",
        '{"name": "API_KEY", "value": "«a1B2c3d4»"}',
        "record",
        plausible=_names_a_secret,
    ),
    SecretPattern(
        "secret",
        "&sig=|signature=",
        r"&?sig(?:nature)?=(?=[^\s&]{0,29}\d)([\w%+/=-]{30,})",
        "?sv=1&sig=«" + "a1B2" * 9 + "»",
    ),
    SecretPattern(
        "password",
        "password |password's|passphrase |passcode ",
        "pass(?:word|phrase|code)" + _SPOKEN,
        "the password is «Xy7!abc».",
        "spoken",
    ),
    SecretPattern(
        "password",
        "password ",
        r"""password (?:["'`]([^\s"'`]{0,99}\d[^\s"'`]{0,99})["'`]|(?=[a-z!@]{1,40}\d)([^\s"'`]{6,200}))""",
        "log in with password «Xy7!abc» today",
        "spoken",
    ),
    SecretPattern(
        "secret",
        "api key |access key |secret is|secret was|secret key |secret for|token is|token was|token for",
        r"(?:api key|access key|secret(?: key)?|token)" + _SPOKEN,
        "my API key is «a1B2c3d4e5», thanks",
        "spoken",
    ),
    SecretPattern(
        "secret",
        "|".join(NAME_TRIGGERS),
        r"""([\w-]{2,48}+)(?:\\?["']\]?|\*\*)?"""
        rf"""((?:: ?{_TYPE} ?|\[\] ?(?==)| string (?==)|[ \t]{{0,40}})(?::=|=>|\??=(?![=~]))[ \t]{{0,40}}+"""
        r"""|:-(?=[^\s}]{1,200}\})|[ \t]?:(?!:)(?:\*\*)?[ \t]{0,40}+"""
        rf"""|\r?\n(?>{PREFIX})[ \t]{{1,40}}value: )""",
        "MY_SERVICE_KEY=«abc123def456»\r\n",
        "assignment",
        plausible=_sign_follows,
    ),
)
