"""Secrets that a command is given with no telling name: after a short option, by position, or on its input."""

from devs.core.privacy.assignments import is_placeholder
from devs.core.privacy.patterns import Span, pattern

_VALUE = r"""(?:\\?"([^"\n]{1,4096}?)\\?"|'([^'\n]{1,4096}+)'|([^\s"'`$<>|;&()-][^\s"'`|;&]*+))"""
_OPTIONS = r"[^\n|;&]{0,200}?(?<=\s)"
_WORD = r"[^\s|;&-]\S{0,100}+ "

# A literal that the text must hold, and what leads from it to the secret.
_ARGUMENTS = (
    ("curl ", _OPTIONS + r"""(?:-u|--user)[ =]?["']?[\w.@-]{1,64}+:"""),
    ("mysql", r"\w{0,8}+ " + _OPTIONS + "-p"),
    ("mariadb", r"[\w-]{0,8}+ " + _OPTIONS + "-p"),
    ("mongo", r"(?:sh|dump|restore|import|export)? " + _OPTIONS + "-p "),
    ("redis-cli ", _OPTIONS + "-a "),
    ("sqlcmd ", _OPTIONS + "-P ?"),
    ("sshpass ", "-p ?"),
    (" login ", _OPTIONS + "-p "),  # docker, podman, helm, az, oc
    ("twine upload ", _OPTIONS + "-p "),
    ("vault login ", "(?:token=)?"),
    ("ldap", r"[a-z]{3,6}+ " + _OPTIONS + "-w "),
    ("smbclient ", _OPTIONS + r"-U ?[\w.\\-]{1,64}+%"),
    ("zip ", _OPTIONS + "-P "),
    ("7z", r"[az]? " + _OPTIONS + "-p"),
    ("htpasswd ", r"-\w{0,4}b\w{0,4} " + f"(?:{_WORD}){{1,2}}"),
    ("rabbitmqctl ", "(?:add_user|change_password) " + _WORD),
    ("openssl ", _OPTIONS + r"""(?:-pass\w{0,4} ["']?pass:|-k )"""),
    ("keytool ", _OPTIONS + r"-\w{0,4}(?:store|key)pass "),
    ("-password ", _OPTIONS + "-w "),  # security add-generic-password
    ("secret set ", _OPTIONS + "(?:-b|--body|--value)[ =]"),  # gh, az
    ("secretsmanager ", _OPTIONS + "--secret-string[ =]"),
    ("create secret ", _OPTIONS + r"""--from-literal[ =]["']?[\w.-]{1,64}+="""),  # kubectl
    ("ssh-keygen ", _OPTIONS + "-[NP] "),
    ("add-authtoken ", ""),  # ngrok
    ("ConvertTo-SecureString ", "(?:-String )?"),
    ("IDENTIFIED ", r"(?:WITH \w{1,40}+ )?BY (?=\\?['\"])"),
    ("identified ", r"(?:with \w{1,40}+ )?by (?=\\?['\"])"),
)
# Most texts hold no option at all, and one search for that saves one for each of the other rules.
_ANY_OPTION = r"-(?<=\s-)-?\w"
_WITHOUT_OPTIONS = tuple(rule for rule in _ARGUMENTS if _OPTIONS not in rule[1])
_READS_A_SECRET = (
    r"(?:(?:--password-stdin|--with-token|--with-api-key|--passphrase-fd|--stdin-password|sudo -k?S|chpasswd|passwd"
    r"|secret-tool store|env add|secrets? (?:set|put|create|import|versions add)|(?:docker|vault|auth) login)\b)"
)
_PIPED = (
    r"""\b(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\{1,2}n)?["']?)?) """
    + _VALUE
    + r" ?\|[^\n|;&]{0,200}?(?<=[\s|])"
    + _READS_A_SECRET
)
_HERE_STRING = _READS_A_SECRET + r"[^\n|;&<]{0,200}+<<< ?" + _VALUE
_HERE_DOCUMENT = r"<<-? ?[\"']?\w{1,20}+[\"']?"
_FIRST_LINE = r"[^\n]{0,200}+\n(\S{1,4096}+)\n"
_HERE_DOCUMENTS = (
    _READS_A_SECRET + r"[^\n|;&<]{0,200}+" + _HERE_DOCUMENT + _FIRST_LINE,
    _HERE_DOCUMENT + r" ?\|[^\n|;&]{0,200}?(?<=[\s|])" + _READS_A_SECRET + _FIRST_LINE,
)


def command_secrets(text: str) -> list[Span]:
    if " " not in text:
        return []
    may_have_option = " -" in text or "\t-" in text or "\n-" in text
    rules = _ARGUMENTS if may_have_option and pattern(_ANY_OPTION).search(text) else _WITHOUT_OPTIONS
    sources = [literal + lead + _VALUE for literal, lead in rules if literal in text]
    if "|" in text and ("echo " in text or "printf " in text):
        sources.append(_PIPED)
    if "<" in text and "<<" in text:  # one character is found many times faster
        sources += (_HERE_STRING, *_HERE_DOCUMENTS)
    if not sources:
        return []
    values = (match.span(match.lastindex or 0) for source in sources for match in pattern(source).finditer(text))
    return [(start, end) for start, end in values if not is_placeholder(text[start:end])]
