"""Secrets that are known by the command that they are given to."""

from __future__ import annotations

from stillroom_events.masking.lines import BLANK, PREFIX
from stillroom_events.masking.names import NAME_TRIGGERS
from stillroom_events.masking.patterns import SecretPattern

_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`|<>-][^\s"'`]*+))"""
_SAME_COMMAND = r"(?:[^\n|;&]|\\\r?\n){0,300}?"
LITERAL = r"""(?:"([^"\n]{1,2000}+)"|'([^'\n]{1,2000}+)')"""
_SHELL_WORD = rf"""(?:{LITERAL}|((?!-)(?:[^\s"'`|;&<>\\]|\\[^nr"\s])++))"""
SECRET_NAME = rf"([\w./:@-]{{0,100}}?(?:{'|'.join(NAME_TRIGGERS)})[\w.-]{{0,40}}+)"
_SETTERS = "config set |configure set |config:set |secrets set |env set |fact-set |git config "
_SETTERS += "|setx |setenv |set -gx "


def name_follows(text: str, start: int) -> bool:
    """Most settings that are read or written are no secret's."""
    ahead = text[start : start + 400]
    return any(trigger in ahead for trigger in NAME_TRIGGERS)


def _piped_to(reader: str, sample: str, judge: str = "argument") -> SecretPattern:
    """What is echoed into a command that reads a secret from its standard input."""
    echo = r"""(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) """
    regex = echo + _SHELL_WORD + BLANK + r"{0,40}+\|\n?" + _SAME_COMMAND + reader
    return SecretPattern("password", "echo |printf ", regex, sample, judge, needs=reader)


def _option(commands: str, flag: str, sample: str) -> SecretPattern:
    """A short option that takes a password in these commands, and means something else in others."""
    regex = f"(?:{commands.replace(' |', '|').rstrip()})(?= ){_SAME_COMMAND} {flag} {_SHELL_WORD}"
    return SecretPattern("password", commands, regex, sample, "operand", needs=f" {flag} ")


# Matched against lower-cased text.
COMMANDS = (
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
        "--token |--auth-token |--access-token |--api-token |--api-key |--secret |--secret-key |--client-secret ",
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
        rf"""(?:--?[a-z=]{{1,20}} ){{0,3}}["']?{SECRET_NAME}["']? {{1,9}}{_SHELL_WORD}""",
        "aws configure set aws_secret_access_key «a1B2/c3d4» --profile ci",
        "setting",
        plausible=name_follows,
    ),
    SecretPattern(
        "password",
        "requirepass|masterauth",
        r"(?<![\w.])(?:requirepass|masterauth)[ \t]{1,40}+" + _ARGUMENT,
        "port 6379\nrequirepass «swordfish»\n",
        "directive",
    ),
    SecretPattern(
        "password",
        "--password\"|--password'|--password\n|--password\r|--password \\",
        rf"""--password(?:["'],{BLANK}{{0,60}}+(?=["'][^-])|\r?\n(?>{PREFIX}) {{0,40}}- | (?=\\){BLANK}{{1,60}}+)"""
        + _SHELL_WORD,
        '["login", "--password", "«swordfish»"]',
        "argument",
    ),
    SecretPattern(
        "secret",
        "--name ",
        rf"""--name ["']?{SECRET_NAME}["']?{_SAME_COMMAND} --value {_SHELL_WORD}""",
        "aws ssm put-parameter --name /prod/api_key --value «a1B2c3d4»",
        "setting",
        needs=" --value ",
        plausible=name_follows,
    ),
    _option("sqlcmd ", "-p", "sqlcmd -S db -U sa -P «Xy7!abc» -Q go"),
    _option("mongosh |mongodump |mongorestore ", "-p", "mongosh -u app -p «swordfish»"),
    _option("az login |oc login |podman login |registry login ", "-p", "az login -u app -p «Xy7!abc»"),
    _option("ldapsearch |ldapadd |ldapmodify ", "-w", "ldapsearch -D cn=admin -w «Xy7!abc» -b dc=shop"),
    SecretPattern(
        "password",
        "storepass |-keypass |-securestring |vault login ",
        r"(?:storepass|-keypass|(?<=convertto)-securestring(?: -string)?|vault login(?! [a-z]++(?!\S)))"
        " (?![a-z_]{1,20}=)" + _SHELL_WORD,
        "keytool -list -storepass «swordfish» -v",
        "operand",
    ),
    SecretPattern(
        "secret",
        "secret-string |-authtoken ",
        r"""(?:secret-string|-authtoken) (?!file|["']?\{)""" + _SHELL_WORD,
        "aws secretsmanager create-secret --name db --secret-string «a1B2c3d4»",
        "operand",
    ),
    SecretPattern(
        "password",
        "htpasswd -",
        r"htpasswd -(?=[a-z]{0,4}b)(?:[a-z]{0,4}n[a-z]{0,4}|[a-z]{1,5} [^\s-]\S{0,200}) [\w.@]{1,60} "
        + _SHELL_WORD,
        "htpasswd -bc .htpasswd ann «swordfish»",
        "operand",
    ),
    SecretPattern(
        "password",
        "echo ",
        r"""echo ["']?[\w.-]{1,40}:([^\s"']{1,200})["']? ?\| ?(?:sudo )?chpasswd""",
        "echo 'root:«swordfish»' | chpasswd",
        needs="chpasswd",
    ),
    SecretPattern(
        "password",
        "sqlplus ",
        r"sqlplus (?:-[a-z]{1,9} ){0,3}\w{1,40}/([^\s@]{1,200})@",
        "sqlplus app/«swordfish»@db:1521/orders",
    ),
)
