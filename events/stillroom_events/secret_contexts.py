"""Secrets that are known by the syntax around them, or by the name that they are assigned to."""

from __future__ import annotations

from stillroom_events.secret_names import NAME_TRIGGERS
from stillroom_events.secret_patterns import SecretPattern

_PEM_SAMPLE = "-----BEGIN RSA PRIV" + "ATE KEY-----\n" + "MIIE" * 16
_PEM_END = "\n-----END RSA PRIV" + "ATE KEY-----"
_PEM_LABEL = r"[a-z\d ]{0,20}private key(?: block)?-----"
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`|<>-][^\s"'`]*+))"""
_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,300}?"
_LITERAL = r"""(?:"([^"\n]{1,2000}+)"|'([^'\n]{1,2000}+)')"""
_SHELL_WORD = rf"""(?:{_LITERAL}|((?!-)(?:[^\s"'`|;&<>\\]|\\[^nr"\s])++))"""
_SECRET_NAME = rf"([\w./:@-]{{0,100}}?(?:{'|'.join(NAME_TRIGGERS)})[\w.-]{{0,40}}+)"
_SETTERS = "config set |configure set |config:set |secrets set |env set |fact-set |git config |setx |setenv "
_READERS = "define(|env(|env.get(|env.fetch(|environ.get(|environ.setdefault(|etproperty("
_SPOKEN = (
    r"(?: (?:for|to|of|on)(?: [\w.@'-]{1,40}){1,4}?)?"
    r"(?: is| was|'s| to| should be)(?: now| set to| still)?:? "
    r"""(?:["'`“]([^\s"'`]{1,200})["'`]|(\S{1,200}))"""
)


def _sign_follows(text: str, start: int) -> bool:
    """Most words such as "passed" and "tokens" are no name in an assignment."""
    after_name = text[start : start + 120].lstrip("abcdefghijklmnopqrstuvwxyz0123456789_-")
    return after_name.lstrip("\\\"']* \t\r\n").startswith((":", "=", "?=", "value: "))


def _name_follows(text: str, start: int) -> bool:
    """Most settings that are read or written are no secret's."""
    ahead = text[start : start + 400]
    return any(trigger in ahead for trigger in NAME_TRIGGERS)


def _piped_to(reader: str, sample: str, judge: str = "argument") -> SecretPattern:
    """What is echoed into a command that reads a secret from its standard input."""
    echo = r"""(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) """
    regex = echo + _SHELL_WORD + r"(?:\s|\\\n){0,20}+\|\n?" + _SAME_COMMAND + reader
    return SecretPattern("password", "echo |printf ", regex, sample, judge, needs=reader)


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
    SecretPattern(
        "password",
        "--pass|-password |--requirepass",
        r"(?<!\w)--pass(?:word|wd|phrase)? +"
        + _ARGUMENT
        + r"|(?<=\w)-password +(?=\S{0,30}\d)"
        + _ARGUMENT
        + "|--requirepass +"
        + _ARGUMENT,
        "login --password «swordfish» --verbose",
        "argument",
    ),
    SecretPattern(
        "secret",
        "--token |--api-key |--secret |--client-secret ",
        r"--[a-z-]{5,13} (?=\S{0,30}\d)" + _ARGUMENT,
        "deploy --token «a1B2c3d4» now",
        "argument",
    ),
    SecretPattern(
        "password",
        "curl ",
        "curl" + _SAME_COMMAND + r""" (?:-[a-z]{0,4}u ?|--user[ =])["']?[^\s:"']{0,100}:([^\s"'`]++)""",
        "curl -s -u admin:«hunter2» https://example.com",
    ),
    SecretPattern(
        "password",
        "mysql|mariadb",
        r"(?:mysql|mariadb)[a-z]{0,6}(?= )" + _SAME_COMMAND + r" -p(?!\d{1,5}(?:[\s:]|$))" + _ARGUMENT,
        "mysql -u root -p«hunter2» orders",
    ),
    SecretPattern(
        "password",
        "sshpass |docker login |redis-cli ",
        f"(?:sshpass -p ?|docker login{_SAME_COMMAND} -p |redis-cli{_SAME_COMMAND} -a ){_ARGUMENT}",
        "sshpass -p «hunter2» ssh host",
    ),
    _piped_to("--password-stdin", "echo «hunter2» | docker login -u me --password-stdin"),
    _piped_to("--with-token", "echo '«a1B2c3d4»' | gh auth login --with-token"),
    _piped_to("secret set ", "printf %s «a1B2c3d4» | gh secret set DEPLOY"),
    _piped_to("sudo -s ", "echo «hunter2» | sudo -S make install", "sudo"),
    SecretPattern(
        "secret",
        "secret set ",
        "secret set" + _SAME_COMMAND + " (?:--body[ =]|--value[ =]|-b ?)" + _SHELL_WORD,
        "gh secret set DEPLOY --body «a1B2c3d4» --repo shop",
        "operand",
    ),
    SecretPattern(
        "secret",
        _SETTERS + "|kg-add ",
        rf"""(?:{_SETTERS}|kg-add (?:"[^"\n]{{1,60}}"|'[^'\n]{{1,60}}'|\S{{1,60}}) )"""
        rf"""(?:--?[a-z=]{{1,20}} ){{0,3}}["']?{_SECRET_NAME}["']? {{1,9}}{_SHELL_WORD}""",
        "aws configure set aws_secret_access_key «a1B2/c3d4» --profile ci",
        "setting",
        plausible=_name_follows,
    ),
    SecretPattern(
        "password",
        "requirepass|masterauth",
        r"(?<![\w.])(?:requirepass|masterauth)[ \t]{1,40}+" + _ARGUMENT,
        "port 6379\nrequirepass «swordfish»\n",
        "directive",
    ),
    SecretPattern(
        "secret",
        _READERS,
        "(?:" + _READERS.replace(".", r"\.").replace("(", r"\(") + ")"
        rf"""\s{{0,40}}+["']{_SECRET_NAME}["']"""
        rf"(?:\s{{0,9}},\s{{0,40}}+(?:default ?= ?)?| ?\) (?:or|\|\||\?[?:]) ){_LITERAL}",
        "os.getenv('API_KEY', '«a1B2c3d4»')",
        "literal",
        plausible=_name_follows,
    ),
    SecretPattern(
        "secret",
        "process.env.",
        rf"process\.env\.{_SECRET_NAME} (?:\|\||\?\?) {_LITERAL}",
        "process.env.API_KEY || '«a1B2c3d4»';",
        "literal",
        plausible=_name_follows,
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
        r"password>([^\s<]{1,200})</|machine \S{1,99}\s{1,9}login \S{1,99}\s{1,9}password (\S++)",
        "<password>«swordfish»</password>",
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
        r"""((?:: ?[a-z&]{3,9} ?|[ \t]{0,40})(?::=|=>|\??=(?![=~]))[ \t]{0,40}+"""
        r"""|:-(?=[^\s}]{1,200}\})|[ \t]?:(?!:)(?:\*\*)?[ \t]{0,40}+"""
        r"""|\r?\n[ \t]{1,40}value: )(?=\S)""",
        "MY_SERVICE_KEY=«abc123def456»\r\n",
        "assignment",
        plausible=_sign_follows,
    ),
)
