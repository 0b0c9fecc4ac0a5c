"""Secrets go, everything else stays. Samples are concatenated so that secret scanners pass over this file."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stillroom_events import masking
from stillroom_events.masking import mask, mask_fields
from stillroom_events.masking.contexts import CONTEXTS
from stillroom_events.masking.patterns import TOKENS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

GITHUB = "gh" + "p_" + "a1B2" * 9
BEGIN, END = (f"-----{edge} OPENSSH PRIV" + "ATE KEY-----" for edge in ("BEGIN", "END"))
LINE = "b3Bl+bn/" * 8

# The part between « and » must go, and the rest must stay.
SECRETS = [
    "DB_PASSWORD=«hunter2»\r\nPORT=80\r\nMY_SERVICE_KEY=«abc123def456»\r\n",
    "     3→DB_PASS=«swordfish»\n     4→DEBUG=true",
    "DB_PASSWORD=«p(a)s$w'o;rd#1»",
    "DB_PASSWORD=«Summer.Rain»",
    "DB_PASSWORD=«$ecret99»",
    "DB_PASSWORD=«пароль»",
    "DB_PASSWORD=«123456» # local",
    "DB_PASSWORD=«" + "a1" * 400 + "»\nPORT=80",
    "POSTGRES_PASSWORD=«password»",
    "PGPASSWORD=«swordfish» psql -h db",
    "export API_TOKEN='«plainword»'",
    'JWT_SECRET="«correct horse battery»"',
    "JWT_SECRET=«my_super_secret_key»",
    "SECRET_KEY_BASE=«" + "ab12" * 16 + "»",
    "STRIPE_KEY_EU=«abc123def456»",
    "MAILER_KEY=«made-up-value»",
    "SESSION_SECRET = «keyboardcat»",
    "AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/" + "K7MDENG/bPxRfiCYzzzzzzzKEY»",
    "aws_secret_access_key = «wJalrXUtnFEMI/" + "K7MDENG/bPxRfiCYzzzzzzzKEY»",
    "HEROKU_API_KEY=«123e4567-e89b-12d3-a456-426614174000»",
    "A=1\\nDB_PASSWORD=«hunter2»\\nB=2",
    "A=1\0DB_PASSWORD=«hunter2»\0B=2",
    "\ud83d İİ DB_PASSWORD=«hunter2»",
    "\x1b[32m3\x1b[m\x1b[K:DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=\x1b[1m«hunter2»\x1b[0m",
    f"\x1b[31m«{GITHUB[:4]}\x1b[0m{GITHUB[4:]}»",
    'docker run -e "DB_PASSWORD=«hunter2»" app',
    "DB_PASSWORD=${DB_PASSWORD:-«hunter2»}",
    "db:\n  password: «swordfish»\n  host: db",
    "db:\n  password: «Swordfish»\n",
    "  POSTGRES_PASSWORD: «my_db_pass»\n",
    "- name: DB_PASSWORD\n  value: «hunter2»\n",
    '{"user": "ann", "password": "«hun\\"ter2»", "n": 1}',
    '{\\"apiKey\\": \\"«abc123def»\\"}',
    "password = '«hunter2»'",
    'api_key: str = "«abc123def»"',
    'const clientSecret = "«abc123def»";',
    'os.environ["API_KEY"] = "«abc123def»"',
    "connect(user='a', password='«swordfish»')",
    "//registry.example.com/:_authToken=«abc123def456»",
    "Server=db;Uid=sa;Pwd=«swordfish»;Encrypt=true",
    "Server=db;UID=sa;PWD=«Xy7!abc»;Encrypt=true",
    "AccountName=a;AccountKey=«a1B2/c3+d4==»;EndpointSuffix=example.net",
    "host=db password=«swordfish» dbname=app",
    "https://example.com/v1?api_key=«abc123def»&page=2",
    "redis://:«hunter2»@cache:6379/0",
    "https://ann@example.com:«p%40:s!s»@example.com/@scope/pkg",
    f"https://«{GITHUB}»@example.com/a.git",
    "curl -H 'Authorization: Bearer «abc123»' -H 'X-API-Key: «abc123def»' example.com",
    '{"Authorization": "Bearer «some-made-up-token»"}',
    "Set-Cookie: «sid=abc123; HttpOnly»\r\nHost: a",
    "login --password=«swordfish» --verbose",
    "login --password '«two words»'",
    "mysqldump -u root -p'«hunter 2»' orders",
    "redis-cli -h cache -a «hunter2» ping",
    "aws configure set profile.ci.aws_secret_access_key «wJalrXUtnFEMI/" + "K7MDENG» && aws s3 ls",
    "npm config set //registry.example.com/:_authToken «abc123def456»",
    "yarn config set -H npmAuthToken '«plainword»'",
    "git config --global github.token «abc123def456»; git push",
    "redis-cli CONFIG SET requirepass «swordfish»",
    "stillroom fact-set db.password '«Xy7!abc»'",
    "stillroom kg-add 'order db' password «swordfish»\n",
    'gh secret set DEPLOY_TOKEN --repo a/b -b"«two words»"',
    "echo -n «swordfish»|docker login -u me --password-stdin",
    "printf '%s\\n' '«Xy7!a|c»' \\\n  | helm registry login example.com --password-stdin",
    "define( 'DB_PASSWORD', '«swordfish»' );\ndefine( 'DB_HOST', 'localhost' );",
    "os.getenv('DB_PASSWORD', '«Xy7!abc»')",
    'os.environ.get(\n    "JWT_SECRET",\n    default="«plainword»",\n)',
    'os.getenv("DB_PASSWORD") or "«swordfish»"',
    '    12→requirepass «swordfish»\r\n    13→masterauth "«two words»"',
    "I put requirepass «Xy7!abc» in the file",
    "machine example.com login ann password «swordfish»",
    "The password for the staging db is «Xy7!abc», thanks",
    'my wifi password is "«swordfish»"',
    "use password «Xy7!abc» to log in",
    "**Password:** «Xy7!abc»",
    f"«{BEGIN}\n{LINE}\n{LINE}\nAbCd\n{END}»\nafter",
    f"«{BEGIN}\r\n{LINE}\r\n{LINE}»\r\n[output truncated]",
    f"    11→«{BEGIN}\n    12→{LINE}\n    13→Ab==\n    14→{END}»\n    15→after",
    f"11\t«{BEGIN}\n12\t{LINE}\n13\t{LINE}»\nthe rest",
    f'{{"pem": "«{BEGIN}\\n{LINE}\\n{END}»\\n"}}',
    f"+«{BEGIN}\n+{LINE}\n+{END}»",
    f"«{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n{LINE}\n{END}»",
    f"«{BEGIN}\nMIIEfake\nshort\n{END}» after",
    "a «<PRIVATE>one\n<private>two</private>\nthree</Private>» b",
    "a «<private>never closed\nmore»",
    "use `<private>` so: «<private>this</private>» goes",
    '{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"«swordfish»\\"}',
    '[{"name": "API_KEY", "value": "«abc123def»"}, {"name": "PORT", "value": "http8080"}]',
    '<add key="DbPassword" value="«swordfish»" /><add key="Host" value="db1" />',
    '<add value="«swordfish»" key="DbPassword" />',
    '<string name="api_key">«abc123def»</string>',
    " - name: DB_PASSWORD\n-  value: «hunter2»\n+  value: «hunter3»\n - name: HOST\n   value: db1",
    "8:- name: DB_PASSWORD\n9-  # rotated\n10-  value: «hunter2»",
    "DB_DSN=app:«Xy7!abc»@tcp(db:3306)/orders",
    '.env:3:DSN="app:«a:b@c»@unix(/tmp/db)/orders"',
    "https://«" + "ab12" * 10 + "»:x-oauth-basic@example.com/a.git",
    "client-key-data: «LS0tLS1CRUdJTi" + "AbCd»\n",
    'api_key: str | None = "«abc123def»"',
    'var apiKey string = "«abc123def»"',
    'char password[] = "«swordfish»";',
    'connect(password=SecretStr("«swordfish»"), secret=b"«abc123def»")',
    'source.setPassword("«swordfish»"); page.fill("#password", "«swordfish»")',
    'headers.set("X-API-Key", "«abc123def»")',
]

SEVERAL_LINES = [
    "env:\n- name: DB_PASSWORD\n  value: «swordfish»\n- name: HOST\n  value: db1",
    "env:\n  - value: «hunter2»\n    name: DB_PASSWORD\n  - value: db1\n    name: HOST",
    "- key: API_KEY # live\n  scope: RUN_TIME\n  value: '«abc123def»'",
    '{\n  "name": "DB_PASSWORD",\n  "value": "«swordfish»"\n},\n{\n  "value": "db1"\n}',
    '"Name": "/prod/db/password",\n"Type": "SecureString",\n"Value": "«hunter2»",',
    'variable "db_password" {\n  description = "default = {x}"\n\n  default = "«swordfish»"\n}',
    '"db_password": {\n  "sensitive": true,\n  "value": "«hunter2»"\n}',
    "DBPassword:\n  Type: String\n  Default: «hunter2»\nHost:\n  Default: db1",
    "<name>db.password</name>\n<value>«hunter2»</value>",
    "- label: Admin password\n  value: «hunter2»",
    "password: >-\n  «swordfish»\nhost: db",
    'const apiKey =\n  "«abc123def»";',
    'os.environ.get(\n    "JWT_SECRET",\n    "«plainword»",\n)',
    "machine example.com\n  login ann\n  password «swordfish»",
    "args:\n  - --password\n  - «swordfish»",
    "echo «swordfish» \\\n  | docker login --password-stdin",
    "curl example.com \\\n  -u ann:«swordfish»",
    "db:\npassword: «swordfish»",
    f"«{BEGIN}\n{LINE}\n{LINE}\n{END}»\nafter",
    f"«{LINE}\n{LINE}\n{END}»\nafter",
    "«LS0tLS1CRUdJTi" + f"BSU0EgUFJJVkFURSBLRVktLS0tLQ{'AbCd' * 8}Ab\n{'AbCd' * 19}\nAbCd»\nafter",
]
PREFIXES = [
    "",
    "{:6}→",
    "{}\t",
    "+",
    "-",
    "{}:",
    "{}-",
    "k8s/my-app.yaml:{}:",
    "k8s/my-app.yaml-{}-",
    "{:6}→+",
]

ORDINARY = [
    "echo yes_please | sudo -s apt install jq",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "key: 123e4567-e89b-12d3-a456-426614174000",
    "cache_key = 'sha256:" + "ab12" * 16 + "'",
    "toolu_01A09q90qw90lq917835lq9",
    "/srv/app/task-management-service-v2-2024/secrets/token.py:12:import os",
    "sk-learn-pipeline-example-notebook",
    "token = get_token()",
    "token = tokens[0]",
    "password: str",
    "private_key: Ed25519PrivateKey",
    "encode(text, add_special_tokens=False).input_ids[0]",
    "SEED_KEY_A = 0x9E3779B9",
    "the format is key1=value1,key2=value2",
    "a series identified by 'name', if any",
    'print("Waiting for authorization", end="")',
    "password: SecretStr\n",
    "password: Optional[str] = None",
    "def login(user: str, password: str, api_key: str | None = None):",
    "self.password = password",
    "password = new_password",
    "password = args.password",
    "connect(password=pw, secret=secret_v2)",
    'password = input("Password: ")',
    'print("password: " + password + "!")',
    "if password == other2:",
    "    password: The user's password.",
    "max_tokens=4096",
    "MAX_TOKENS=128000",
    '"input_tokens": 123456',
    "sorted(rows, key=lambda x: x[0])",
    '<li key="item-123">',
    'api_key=os.environ["API_KEY"]',
    "API_KEY=process.env.API_KEY",
    "API_KEY = os.getenv('API_KEY')",
    "SECRET=${SECRET} TOKEN=$(cat token) DB_PASSWORD=$DB_PASSWORD",
    "password: ${{ secrets.DB_PASSWORD }}",
    "${DB_PASSWORD:?required}",
    "API_KEY=<your key>\nAPI_KEY=your-key-here\nAPI_KEY=\nPORT=8080",
    "PWD=/home/x OLDPWD=/srv",
    "DB_PASSWORD_FILE=/run/secrets/db",
    "SSH_KEY=~/.ssh/id_ed25519",
    "SSH_AUTH_SOCK=/tmp/agent.123",
    'STORAGE_KEY = "app-state-v2"',
    "author: ann1984 passed=12345678 keyboard=logi1234",
    "--- PASS: TestLogin2 (0.00s)",
    "http://localhost:4873/@scope/pkg and ssh://git@example.com:22/a",
    "postgres://app:${DB_PASSWORD}@db/app",
    "Authorization: Bearer $TOKEN",
    'headers = {"Authorization": f"Bearer {token}"}',
    "Bearer authentication is described under Authorization: headers",
    "required = ['DB_PASSWORD', 'DB_HOST']; check('password', 'username')",
    "require_env('DB_PASSWORD', 'DB_HOST'), require_env('API_KEY', 'PORT')",
    "os.getenv('DB_PASSWORD', ''), os.getenv('MAX_TOKENS', '4096'), env('API_KEY', 'The key to use')",
    "os.getenv('DB_PASSWORD_FILE', 'db.txt'), define('DB_USER', 'admin')",
    "aws configure set region eu-west-1 && npm config set always-auth true",
    "aws configure set aws_secret_access_key $SECRET",
    "npm config set _authToken fails on Windows, as does config set password sometimes.",
    "git config --global credential.helper store; git config user.signingkey 3AA5C34371567BD2",
    'gh secret set DEPLOY_TOKEN --body "$TOKEN"; gh pr create --body Done',
    'echo "$PASSWORD" | docker login -u me --password-stdin',
    "gh secret set with --body works well",
    "echo starting; cat token | docker login -u me --password-stdin",
    "Set the requirepass directive\nrequirepass protects the server.\nrequirepass <password>",
    "mysql -u root -p orders",
    "docker run mysql -p3306:3306",
    "pass the --password flag, or --password-stdin",
    "The password is wrong. The key is patience. My secret: practice every day!",
    "Here is my secret: kindness",
    "The token is `access_token`.",
    f'if line == "{BEGIN}":\n    parse(line)',
    "Wrap it in `<private>` and `</private>`, as the <private> tag says.",
    "fn sign(key: &PKey<Private>) {}",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-secret\n      key: password\n- value: db1\n",
    "- name: DB_PASSWORD\n  value: ${DB_PASSWORD}\n- name: TOKEN_TTL\n  value: 3600s\n",
    '{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:eu-west-1:1:parameter/db"}, {"value": "db1"}',
    'variable "db_password" {\n  type = string\n}\nvariable "region" {\n  default = "eu-west-1"\n}',
    'variable "db_password" {\n  default = null\n}\noutput "db_password" {\n  value = random_password.db.result\n}',
    "password:\n  type: string\nhost:\n  default: db1\n",
    'Field(name="password", value=entered), {name: "password", value: form.password}',
    '<input name="password" value={password} /><input value="Go2" />',
    '<input name="password"><input type="submit" value="Login">',
    '<string name="password">Passwort</string><Key>photos/2024/a1.jpg</Key>',
    '"password": {"default": "Enter it here"}',
    'if not password:\n    "nothing"\nsecret = (\n    first2\n)',
    'fmt.Sprintf("%s:%s@tcp(%s)/%s", user, password, host, name)',
    "https://my-long-organisation-2024@dev.azure.com/a https://ann1984@example.com",
    "https://example.com/a/commit/" + "ab12" * 10 + " by ann@example.com",
    "client-certificate-data: LS0tLS1CRUdJTi" + "BDRVJUSUZJQ0FURS0tLS0tCk1JSUM=",
    'add_argument("--password", "-p"); check("password", "username")',
    "Error: vault login failed\nvault login succeeded",
    "vault login -method=oidc; vault login fails today; htpasswd -c .htpasswd ann",
]


def split(sample):
    """The sample as plain text, and with `«»` in place of each secret."""
    pieces = sample.replace("»", "«").split("«")
    return "".join(pieces), "«»".join(pieces[::2])


@pytest.mark.parametrize("pattern", TOKENS + CONTEXTS, ids=lambda pattern: pattern.triggers[0])
def test_each_pattern_masks_its_own_sample(pattern):
    text, rest = split(pattern.sample)
    assert mask(text) == rest.replace("«»", f"[masked:{pattern.kind}]")


@pytest.mark.parametrize("sample", SECRETS, ids=range(len(SECRETS)))
def test_the_secret_goes_and_its_surroundings_stay(sample):
    text, rest = split(sample)
    assert masking.compiled(r"\[masked:[a-z-]+\]").sub("«»", mask(text)) == rest


def prefixed(text, prefix):
    """Numbered from 8, so that the numbers grow wider on the way."""
    return "".join(f"{prefix.format(number)}{line}\n" for number, line in enumerate(text.split("\n"), 8))


@pytest.mark.parametrize("prefix", PREFIXES)
def test_line_prefixes_hide_no_secret(prefix):
    for sample in SEVERAL_LINES:
        text, rest = split(prefixed(sample, prefix))
        assert masking.compiled(r"\[masked:[a-z-]+\]").sub("«»", mask(text)) == rest


@pytest.mark.parametrize("prefix", PREFIXES)
def test_line_prefixes_make_no_secret(prefix):
    for text in ORDINARY:
        assert mask(prefixed(text, prefix)) == prefixed(text, prefix)


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_fields_are_masked_by_their_keys():
    fields = {
        "password": "hunter2x",
        "db_password": 123456,
        "env": {"API_KEY": "plainword", "PWD": "/home/x"},
        "headers": {"Authorization": "Basic dXNlcjpwYXNz", "Cookie": "sid=abc"},
        "argv": ["login", "--password", "swordfish", "now"],
        "vars": [{"name": "DB_PASSWORD", "value": "hunter2"}],
        "fact": {"predicate": "password", "object": "hunter2"},
        "note": (f"use {GITHUB}", None, 1.5),
    }
    original = json.dumps(fields)
    assert mask_fields(fields) == {
        "password": "[masked:password]",
        "db_password": "[masked:password]",
        "env": {"API_KEY": "[masked:secret]", "PWD": "/home/x"},
        "headers": {"Authorization": "Basic [masked:authorization]", "Cookie": "[masked:cookie]"},
        "argv": ["login", "--password", "[masked:password]", "now"],
        "vars": [{"name": "DB_PASSWORD", "value": "[masked:password]"}],
        "fact": {"predicate": "password", "object": "[masked:password]"},
        "note": ("use [masked:github-token]", None, 1.5),
    }
    assert json.dumps(fields) == original


def test_a_named_field_goes_whole_when_only_its_start_has_a_known_shape():
    assert mask_fields({"password": GITHUB + "!tail"}) == {"password": "[masked:password]"}


def test_ordinary_fields_are_left_alone():
    fields = {"max_tokens": 4096, "key": "Enter", "session_key": "123e4567-e89b-12d3-a456-426614174000"}
    assert mask_fields(fields) == fields


def test_secrets_used_as_keys_are_masked_and_keep_their_entries():
    masked = mask_fields({GITHUB: 1, GITHUB + "x": 2})
    assert sorted(masked.values()) == [1, 2]
    assert GITHUB not in json.dumps(masked)


def test_plain_text_is_masked_without_loading_heavy_modules():
    script = (
        "import sys; sys.path.insert(0, sys.argv[1]); from stillroom_events.masking import mask_fields;"
        "mask_fields({'command': 'git status && ls task-list # 12 PASSED, no tokens'});"
        "mask_fields({'output': 'name: web, value: 1, see https://example.com'});"
        "mask_fields({'command': 'git config user.name Ann; echo hi | wc # os.getenv(name)'}); print(*sys.modules)"
    )
    command = [sys.executable, "-IS", "-c", script, str(Path(masking.__file__).parents[2])]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {"re", "typing", "dataclasses", "functools", "collections"}.isdisjoint(loaded)


FRAGMENTS = [trigger for pattern in TOKENS + CONTEXTS for trigger in pattern.triggers]
FRAGMENTS += [*" \n\0\ud83d=:@\"'`\\İ", "\x1b[0m", "<private>", "</private>", "[masked:secret]", "a1B2" * 6]
FRAGMENTS += [split(sample)[0] for sample in SECRETS + SEVERAL_LINES]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12).map("".join)
names = st.sampled_from(["password", "API_KEY", "Cookie", "name", "value", "text"])
values = st.recursive(
    texts | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(names, inner), max_leaves=5
)


@seeded
@given(texts)
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


@seeded
@given(values)
@example({"name": "DB_PASSWORD=" + "hunter2" * 15, "value": 342927799})
def test_masking_fields_twice_changes_nothing(value):
    assert mask_fields(mask_fields(value)) == mask_fields(value)


@seeded
@given(texts, texts)
def test_a_token_goes_whatever_surrounds_it(before, after):
    assert GITHUB not in mask(f"{before} {GITHUB} {after}")


@seeded
@given(texts, st.text("abcXYZ0189!@#%^&*+-_/=;", max_size=20))
def test_a_password_line_goes_whatever_precedes_it(before, tail):
    assert "Qq7z" not in mask(f"{before}\nDB_PASSWORD=Qq7z{tail}\r\n")


@seeded
@given(st.sampled_from([pattern for pattern in CONTEXTS if pattern.plausible]), st.data())
def test_the_quick_check_passes_all_that_the_regex_matches(pattern, data):
    text = data.draw(st.from_regex(re.compile(pattern.regex, re.ASCII))).lower()
    for match in re.finditer(pattern.regex, text, re.ASCII):
        assert pattern.plausible(text, match.start())
