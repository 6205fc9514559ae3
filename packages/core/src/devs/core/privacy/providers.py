"""Keys and tokens that are known by their provider's prefix or layout, wherever they stand."""

from collections.abc import Iterator

from devs.core.privacy.patterns import Span, looks_random, pattern

# Prefixes that end in a separator, and are followed by at least 20 generated characters.
_BY_PROVIDER = {
    "1Password": "ops_",
    "42": "s-s4t2ud- s-s4t2af-",
    "Adobe": "p8e-",
    "AI inference": "csk- esecret_ fw_ jina_ nvapi- pplx- r8_ rpa_ tgp_v1_ xai- gsk_",
    "AI tools": "apify_api_ e2b_ fc- ls__ lsv2_pt_ lsv2_sk_ pcsk_ tvly- wandb_v1_",
    "age": "AGE-SECRET-KEY-",
    "Aiven": "AVNS_",
    "AWS Bedrock": "bedrock-api-key-",
    "Brevo": "xkeysib- xsmtpsib-",
    "Buildkite": "bkaa_ bkaj_ bkar_ bkct_ bkpt_ bkua_",
    "CircleCI": "CCIPAT_ CCIPRJ_",
    "Clojars": "CLOJARS_",
    "Cloudflare": "cfat_ cfk_ cfut_ v1.0-",
    "Contentful": "CFPAT-",
    "Defined Networking": "dnkey-",
    "DigitalOcean": "doo_v1_ dop_v1_ dor_v1_",
    "Docker": "dckr_oat_ dckr_pat_ SWMTKN-",
    "Doppler": "dp.audit. dp.ct. dp.pt. dp.sa. dp.scim. dp.st.",
    "Dropbox": "sl.",
    "Duffel": "duffel_live_ duffel_test_",
    "Dynatrace": "dt0c01. dt0s01. dt0s02. dt0s16.",
    "Figma": "figd_",
    "Flutterwave": "FLWSECK- FLWSECK_TEST-",
    "Fly.io": "fm1a_ fm1r_ fm2_ fo1_",
    "Frame.io": "fio-u-",
    "GitHub": "github_pat_ gho_ ghp_ ghr_ ghs_ ghu_",
    "GitLab": "glagent- glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt- glrt- glrtr- glsoat- glwt-",
    "Google": "GOCSPX- ya29.",
    "Grafana": "glc_ glsa_",
    "Harness": "pat. sat.",
    "HashiCorp Vault": "hvb. hvr. hvs.",
    "Heroku": "HRKU-",
    "HubSpot": "pat-eu1- pat-na1- pat-na2-",
    "Hugging Face": "api_org_ hf_",
    "Infracost": "ico-",
    "Inngest": "signkey-",
    "Linear": "lin_api_ lin_oauth_",
    "Mapbox": "sk.",
    "Neon": "napi_",
    "Netlify": "nfb_ nfc_ nfo_ nfp_ nfu_",
    "New Relic": "NRAA- NRAK- NRII- NRIQ- NRJS- NRRA-",
    "Notion": "ntn_",
    "npm": "npm_",
    "OpenShift": "sha256~",
    "Paddle": "pdl_live_apikey_ pdl_sdbx_apikey_",
    "PlanetScale": "pscale_oauth_ pscale_pw_ pscale_tkn_",
    "Polar": "polar_oat_ polar_pat_",
    "PostHog": "phs_ phx_",
    "Postman": "PMAK-",
    "Prefect": "pnb_ pnu_",
    "Pulumi": "pul-",
    "PyPI": "pypi-",
    "Razorpay": "rzp_live_ rzp_test_",
    "ReadMe": "rdme_",
    "Render": "rnd_",
    "Resend": "re_",
    "RubyGems": "rubygems_",
    "Scalingo": "tk-us-",
    "Sentry": "sntrya_ sntryi_ sntrys_ sntryu_",
    "SettleMint": "sm_aat_ sm_pat_ sm_sat_",
    "Shippo": "shippo_live_ shippo_test_",
    "Shopify": "shpat_ shpca_ shppa_ shpss_",
    "SonarQube": "sqa_ sqp_ squ_",
    "Sourcegraph": "sgd_ sgp_ sgph_",
    "Square": "sq0atp- sq0csp-",
    "Stripe and its imitators": "sk_ rk_prod_ whsec_",
    "Supabase": "sb_secret_ sbp_",
    "Tailscale": "tskey-",
    "Trigger.dev": "tr_dev_ tr_pat_ tr_prod_",
    "Typeform": "tfp_",
    "Vercel": "vca_ vci_ vck_ vcp_ vcr_ vercel_blob_rw_",
    "WakaTime": "waka_",
    "Xata": "xau_",
    "Yandex": "t1. y0_",
    "Zuplo": "zpka_",
}
PREFIXES = tuple(sorted((one for listed in _BY_PROVIDER.values() for one in listed.split()), key=len, reverse=True))
_BEFORE_A_BODY = r"[_.~-](?=[\w+/=.-]{20})"
_BODY = r"[\w+=-](?:[\w+/=-]|\.(?=[\w-]))*+"
_PREFIX_ENDINGS = frozenset(prefix[-3:] for prefix in PREFIXES)
_MIN_KEY_LENGTH = 13
# Turns each character that a key can hold into x, and any other into a space.
_KEY_CHARACTERS = bytes(120 if bytes([byte]).isalnum() or byte in b"_+/=.~:-" else 32 for byte in range(256))
_MIN_DISTINCT_PREFIX_LENGTH = 5  # a shorter one can be the middle of a name, as in `cache_re_…`

# The other keys: the literal with which each starts, and a pattern for the rest.
LAYOUTS = (
    ("sk-", r"(?:(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16,}+|(?=[\w-]{0,60}?[A-Z0-9][^\W_]{11})[\w-]{20,}+)"),
    ("sk_", r"(?:live|test)_[^\W_]{10,}+"),  # Stripe
    ("rk_", r"(?:live|test)_[^\W_]{10,}+"),
    ("xapp-", r"\d-[\w-]{10,}+"),  # Slack
    ("xox", r"[a-z][-.][\w.-]{10,}+"),
    ("eyJ", r"[\w-]{8,}+(?P<needed>\.[\w-]*+\.[\w-]*+(?:\.[\w-]++){0,2})?"),  # JWT
    ("eyJrIjoi", r"[\w+/]{40,}+=*+"),  # Grafana
    ("SG.", r"[\w-]{16,32}+\.[\w-]{30,}+"),  # SendGrid
    *((literal, r"[A-Z0-9]{16}(?![A-Za-z0-9])") for literal in ("AKIA", "ASIA", "ABIA", "ACCA")),  # AWS
    ("ABSK", r"[A-Za-z0-9+/]{60,}+=*+"),  # AWS Bedrock
    ("AIza", r"[\w-]{30,}+"),  # Google
    ("1//0", r"[\w-]{40,}+"),
    ("A3-", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}+){4,5}+"),  # 1Password
    ("AKCp", r"[^\W_]{60,}+"),  # Artifactory
    ("cmVmd", r"[^\W_]{50,}+"),
    ("AKID", r"[^\W_]{32}\b"),  # Tencent
    ("API-", r"[A-Z0-9]{26,32}+\b"),  # Octopus Deploy
    ("AQVN", r"[\w-]{35,}+"),  # Yandex
    ("AT", r"(?:ATT|CTT|BB)[\w=-]{24,}+"),  # Atlassian
    ("dapi", r"[0-9a-h]{32}(?:-\d)?\b"),  # Databricks
    ("EAA", r"[A-Za-z][\w+=-]{56,}+"),  # Meta, Square
    ("EZ", r"[AT]K[^\W_]{50,}+"),  # EasyPost
    ("GR1348941", r"[\w-]{20,}+"),  # GitLab
    ("key-", r"[0-9a-f]{32}\b"),  # Mailgun
    ("LTAI", r"[^\W_]{12,20}+\b"),  # Alibaba
    ("oy2", r"[a-z0-9]{43}\b"),  # NuGet
    ("pat", r"[^\W_]{14}\.[0-9a-f]{64}\b"),  # Airtable
    ("secret_", r"[^\W_]{43}\b"),  # Notion
    ("SK", r"[0-9a-fA-F]{32}\b"),  # Twilio
)
# Keys whose mark is inside them: the mark, and a pattern for the whole.
_INFIXES = (
    (":AA", r"[0-9]{8,12}+:AA[\w-]{30,}+"),  # Telegram
    ("Q~", r"[\w~.-]{3}[0-9]Q~[\w~.-]{31,34}+"),  # Microsoft Entra
    (".atlasv1.", r"[^\W_]{14}\.atlasv1\.[\w=-]{40,}+"),  # Terraform Cloud
    ("-us", r"[0-9a-f]{32}-us[0-9]{1,2}\b"),  # Mailchimp
    ("_mmk", r"[^\W_]{6}_[^\W_]{29}_mmk\b"),  # MaxMind
    ("JQQJ99", r"[^\W_]{52}JQQJ99[^\W_]{26,}+=*+"),  # Azure
    (".G", r"[MNO][\w-]{23,27}\.G[\w-]{5}\.[\w-]{27,}+"),  # Discord
)
# What may come before a key: anything that does not continue a word, or an escape such as `\n` or `%3D`.
_ESCAPE_BEFORE = r"(?:\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,10}m)\Z"
_PLACEHOLDER = r"(?i)[\w-]{0,16}?(?:x{12}|your[_-]|\.\.\.)"


def provider_keys(text: str) -> list[Span]:
    # Searching these for each literal costs far less than searching the whole text.
    long_words = _long_words(text)
    if not long_words:
        return []
    spans = _prefixed(text) if any(_prefix_ends(long_words)) else []
    for literal, rest in LAYOUTS:
        if literal in long_words and pattern(literal.replace(".", r"\.") + rest).search(long_words):
            spans += _laid_out(text, literal, rest)
    for mark, source in _INFIXES:
        if mark in long_words and pattern(source).search(long_words):
            spans += (match.span() for match in pattern(source).finditer(text))
    return [(start, end) for start, end in spans if not pattern(_PLACEHOLDER).match(text, start, end)]


def _long_words(text: str) -> str:
    """The stretches that could hold a key. Splitting the text, or a pattern, takes several times as long."""
    shape = text.encode("ascii", "replace").translate(_KEY_CHARACTERS) + b" "
    words, shortest = [], b"x" * _MIN_KEY_LENGTH
    start = shape.find(shortest)
    while start >= 0:
        end = shape.find(32, start)
        words.append(text[start:end])
        start = shape.find(shortest, end)
    return " ".join(words)


def _prefix_ends(text: str) -> Iterator[int]:
    for separator in pattern(_BEFORE_A_BODY).finditer(text):
        end = separator.end()
        if text[end - 3 : end] in _PREFIX_ENDINGS and text.endswith(PREFIXES, 0, end):
            yield end


def _prefixed(text: str) -> list[Span]:
    spans, read = [], 0
    for end in _prefix_ends(text):
        if end < read:
            continue
        prefix = next(prefix for prefix in PREFIXES if text.endswith(prefix, 0, end))
        start = end - len(prefix)
        is_inside_name = len(prefix) < _MIN_DISTINCT_PREFIX_LENGTH and text[start - 1 : start] in ("_", ".")
        sample = pattern(_BODY).match(text, end, end + 64)
        if sample and not is_inside_name and _starts_a_word(text, start) and _is_generated(sample[0]):
            read = (pattern(_BODY).match(text, end) or sample).end()
            spans.append((start, read))
    return spans


def _is_generated(body: str) -> bool:
    return len(body) >= 20 and (looks_random(body) or bool(pattern(r"[^\W_]{20}").match(body)))


def _laid_out(text: str, literal: str, rest: str) -> list[Span]:
    spans = []
    start = text.find(literal)
    while start >= 0:
        end = start + len(literal)
        if _starts_a_word(text, start) and (match := pattern(rest).match(text, end)):
            end = match.end()
            # An optional group and not a failure, so that a long near miss is read only once.
            if None not in match.groups():
                spans.append((start, end))
        start = text.find(literal, end)
    return spans


def _starts_a_word(text: str, start: int) -> bool:
    before = text[start - 1 : start] if start else ""
    if not (before.isalnum() and before.isascii()):
        return True
    nearby = text[max(0, start - 12) : start]
    return ("\\" in nearby or "%" in nearby or "[" in nearby) and bool(pattern(_ESCAPE_BEFORE).search(nearby))
