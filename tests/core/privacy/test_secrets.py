import random
import string

import pytest

from devs.core.privacy import providers
from devs.core.privacy.secrets import Masker, env_values

BODY = "a1B2c3D4e5F6" * 3
KEYS = [
    *(prefix + BODY for prefix in ("sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "github_pat_", "glpat-", "xoxb-")),
    *(prefix + BODY for prefix in ("sk_live_", "npm_", "hf_", "AIza", "ya29.", "pypi-Ag")),
    *(prefix + BODY * 2 for prefix in ("xapp-1-", "xai-", "GOCSPX-", "AGE-SECRET-KEY-", "whsec_", "gsk_")),
    *(prefix + "a1" * 20 for prefix in ("shpat_", "dop_v1_")),
    *(prefix + "A1B2" * 4 for prefix in ("AKIA", "ASIA", "rk_test_", "sk_live_", "xoxe.")),
    *(prefix + "A1B2" * 4 for prefix in ("ABIA", "ACCA", "LTAI")),
    *(prefix + BODY * 2 for prefix in ("ABSK", "1//0", "AKCp", "cmVmd", "AQVN", "ATATT", "EAAM", "EZAK", "GR1348941")),
    *(prefix + "a1" * 16 for prefix in ("AKID", "dapi", "key-", "SK")),
    *(prefix + (BODY * 2)[:43].lower() for prefix in ("oy2", "secret_")),
    *("eyJrIjoi" + BODY * 2, "A3-A1B2C3-D4E5F6-G7H8J-K9L1M-N2P3Q-R4S5T", "API-" + "A1" * 13),
    *("pat" + BODY[:14] + "." + "a1" * 32, "123456789:AA" + BODY, "abc8Q~" + BODY[:34], "a1" * 16 + "-us12"),
    *(BODY[:14] + ".atlasv1." + BODY * 2, BODY[:6] + "_" + BODY[:29] + "_mmk", (BODY * 2)[:52] + "JQQJ99" + BODY),
    "M" + BODY[:25] + ".G" + BODY[:5] + "." + BODY,
    "github_pat_" + "a1_" * 8,
    "SG." + BODY[:22] + "." + BODY,
    "eyJ" + BODY + ".eyJ" + BODY + "." + BODY,
]
BEGIN, END = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:8])
def test_a_provider_key_is_masked_wherever_it_stands(key):
    for context in ("{}", "use {} here", '"a\\n{}"', "密钥{}。", "\x1b[1m{}\x1b[0m", "long " * 999 + "{}"):
        assert Masker().text(context.format(key)) == context.format("[masked]")


def test_every_layout_of_key_has_an_example_above():
    assert [literal for literal, _ in providers.LAYOUTS if not any(key.startswith(literal) for key in KEYS)] == []


@pytest.mark.parametrize("alphabet", ["0123456789abcdef", string.ascii_letters + string.digits + "_-"])
def test_every_prefix_is_masked_before_a_generated_body(alphabet):
    generator = random.Random(1)
    keys = [prefix + "k" + "".join(generator.choices(alphabet, k=40)) for prefix in providers.PREFIXES]
    assert [key for key in keys if Masker().text(f"try {key}.") != "try [masked]."] == []


NAMED = """\
var shopToken string = "§"
shopToken := `§`
const API_TOKEN: &'static str = "§";
token: Optional[str] = "§"
static char apiToken[] = "§";
#define API_TOKEN "§"
string secret = @"§";
TOKEN = \'\'\'§\'\'\'
token <- "§"
API_TOKEN ?= §
@token ||= "§"
<password>§</password>
<ns:apiKey scope="all">§</ns:apiKey>
<add key="ApiKey" value="§"/>
<string name="api_key">§</string>
- name: DB_PASSWORD\\n  value: §
{"name": "DB_PASSWORD", "value": "§"}
props.put("SHOP_TOKEN", "§")
define('DB_PASSWORD', '§');
client.setPassword("§")
ENV API_TOKEN §
set -gx API_TOKEN §
machine example.com login me password §
aws configure set aws_secret_access_key §
npm config set //example.com/:_authToken §
psql -c "CREATE USER shop WITH PASSWORD '§'"
CREATE USER shop IDENTIFIED BY '§';
printf %s '§' | gh secret set DEPLOY
echo "§" | docker login -u me --password-stdin
echo § | sudo -S true
gh auth login --with-token <<< §
gh secret set DEPLOY --body "§"
docker login -u me -p § example.com
sshpass -p § ssh host
kubectl create secret generic db --from-literal=url=§
ssh-keygen -t ed25519 -N § -f id
redis-cli -h cache -a § ping
htpasswd -bc users me §
openssl pkcs12 -export -passout pass:§
keytool -list -storepass § -v
rabbitmqctl add_user me §
tool -password § -v""".splitlines()
HINTED = """\
STRIPE_KEY=§
tokenValue = "§"
my API key is §, thanks
**Token:** §
| secret | § |
token: >-\\n  §
const token =\\n  "§";
{:api-token "§"}
mapOf("token" to "§")
https://example.com/maps?key=§&zoom=2""".splitlines()


@pytest.mark.parametrize(
    ("context", "secret"),
    [(context, secret) for context in NAMED for secret in (BODY, "quiet-orange-badger")]
    + [(context, BODY) for context in HINTED]
    + [("MAILER_KEY=§", "a1" * 16)],
)
def test_a_secret_is_masked_in_each_way_of_passing_it(context, secret):
    context = context.replace("\\n", "\n")
    masked = context.replace("§", "[masked]")
    assert Masker().text(context.replace("§", secret)) == masked
    assert Masker().text(masked) == masked


@pytest.mark.parametrize(
    ("context", "secret"),
    [
        ("postgres://app:§@db.example.com/app", "p@ss:w0rd"),
        ("redis://:§@cache:6379", "swordfish"),
        ("curl -H 'Authorization: Bearer §' x", BODY),
        ('{"Authorization": "Basic §"}', "dXNlcjpwYXNz"),
        ("Cookie: §", "sid=abcdef123456; theme=dark"),
        ("curl -s -u me:§ x", "swordfish"),
        ("mysql -u root -p§ app", "swordfish"),
        ("PASSWORD=§", "swordfish"),
        ("İİ DB_PASS=§ make", "a&b,c;d!"),
        ("export API_KEY='§'; make", "abcdef"),
        ('PGPASSWORD="§" psql', "two words"),
        ('PASSWORD="§', "unclosed1"),
        ("SECRET_KEY_PROD=§\nDEBUG=1", BODY),
        ("aws_secret_access_key = §", "wJalr/K7MDENG+" + BODY),
        ("login --password § --verbose", "swordfish"),
        ("login --api-key=§", "abcdefgh"),
        ('{"clientSecret": "§", "id": 1}', BODY),
        ('{\\"password\\": \\"§\\"}', "swordfish"),
        ("db:\n  password: §\n  port: 1", "swordfish"),
        ("  POSTGRES_PASSWORD: §\n", "Swordfish"),
        ("    12\t  password: §\n", "swordfish"),
        ("x-api-key: §", BODY),
        ("/cb?access_token=§&state=1", BODY),
        ("Server=db;Pwd=§;User Id=me", "swordfish"),
        ('password: str = "§"', "swordfish"),
        ("connect(password='§')", "swordfish"),
        ("my password: § thanks", "hunter2"),
        ("§\nnext", f"{BEGIN}\n{BODY}\nAB==\n{END}"),
        ('"§\\n"', f"{BEGIN}\\n{BODY}\\n{END}"),
        ("1\t§", f"{BEGIN}\n2\t{BODY}\n3\t{BODY}"),
    ],
    ids=lambda text: text[:24],
)
def test_a_secret_is_masked_and_its_context_kept(context, secret):
    masked = context.replace("§", "[masked]")
    assert Masker().text(context.replace("§", secret)) == masked
    assert Masker().text(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "session: 123e4567-e89b-12d3-a456-426614174000",
        "password = get_password()",
        "PASSWORD=os.environ['PASSWORD']",
        "token: str",
        "    password: SecretStr\n",
        "  password: string;",
        "max_tokens=100, MAX_TOKENS=1000000",
        "connect(user=user, password=password)",
        "self.password = args.password",
        "if password == other: pass",
        "if not password:\n    return",
        'token = "("',
        "token = tokens[0]",
        "def get(url: str, auth: httpx2.Auth, token: CancellationToken):",
        "info(token=token).private",
        'PASSWORD=$DB_PASSWORD TOKEN="${TOKEN}" SECRET=$(cat f) API_KEY=<your-key>',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "PWD=/home/me/project1 OLDPWD=/tmp",
        "--password PASSWORD  the password",
        "docker login --password-stdin",
        'input("Password: ") + other("x")',
        'headers = {"Authorization": f"Bearer {token}"}',
        "postgres://app:${PASSWORD}@db http://localhost:3000/@me git@example.com:a/b",
        "task-0123456789abcdefghijklmnop sk-learn-is-a-library-for-models",
        f'if line == "{BEGIN}":',
        "PASSWORD=\nNEXT=1",
        "needs io.jsonwebtoken:jjwt-api-0.12.5",
        "MAX_TOKEN=200000 OPENAI_API_KEY=sk-proj-... SECRET=your-secret-here GH_TOKEN=ghp_" + "x" * 36,
        '"jsonwebtoken": "^9.0.2", "next-auth": "4.24.5"',
        "fix the token in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "idempotency_key=123e4567-e89b-12d3-a456-426614174000 CACHE_KEY=9fceb02d0ae598e95dc970b74767f193",
        "PUBLIC_KEY=" + BODY,
        "isinstance(key, Ed25519PrivateKey); private_key: Ed25519PrivateKey",
        "re_compile_every_pattern_once hf_hub_download_with_retries npm_config_registry_scope",
        'fields = ["username", "password", "email"]; getPassword("Enter"); t("password", "Password")',
        "echo $TOKEN | docker login --password-stdin; echo done | tee log",
        "<password>${env.PASSWORD}</password> <label>Password</label>",
        "the password is wrong, so set password rules first",
        "key: src/components/Button2/index.test.tsx",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker().text(text) == text


def test_known_values_are_masked_whole_even_when_they_overlap():
    masker = Masker(["abcdefgh", "efghijkl", 'say "hello"', "", "masked"])
    assert masker.text('1 abcdefghijkl 2 "say \\"hello\\"" [masked]') == '1 [masked] 2 "[masked]" [masked]'


@pytest.mark.parametrize(
    "unit",
    [
        "eyJ",
        "-eyJ",
        "sk-",
        "token=(",
        "://a:",
        "key",
        'password="',
        BEGIN,
        "auth:",
        "re_",
        "echo a|",
        "key a",
        " login ",
    ],
)
def test_long_near_misses_finish_and_hide_no_later_key(unit):
    assert KEYS[0] not in Masker().text(unit * (100_000 // len(unit)) + "\n" + KEYS[0])


ENV_FILE = """\
# the team's settings
MODE=development
HOST=localhost
URL=http://localhost:3000
PORT=8080
export FIRST=first-value # why
SECOND = "second \\"value\\""
THIRD='third#value'
# OLD=retired-value
LINES="line-number-one
line-number-two"
BROKEN="never-closed
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_env_values_are_read_as_people_write_them(encoding, line_end):
    assert env_values(ENV_FILE.replace("\n", line_end).encode(encoding)) == [
        "first-value",
        'second \\"value\\"',
        'second "value"',
        "third#value",
        "retired-value",
        "line-number-one\nline-number-two",
        "line-number-one",
        "line-number-two",
        "never-closed",
    ]


def test_an_unclosed_quote_does_not_hide_later_values():
    assert {"second-value", "third-value"} <= set(env_values(b'A="open\nB=second-value\nC="third-value"\n'))


def test_the_password_of_a_url_is_a_value_of_its_own():
    assert env_values(b"URL=postgres://app:swordfish@db/app") == ["postgres://app:swordfish@db/app", "swordfish"]


@pytest.mark.parametrize("command", ["cat <<EOF | gh secret set A", "docker login --password-stdin <<'EOF'"])
def test_a_secret_in_a_here_document_is_masked(command):
    assert Masker().text(f"{command}\nquiet-badger\nEOF") == f"{command}\n[masked]\nEOF"
