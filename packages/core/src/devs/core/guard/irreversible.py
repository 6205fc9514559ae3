"""The commands that destroy what no copy on this machine can bring back: disks, volumes, databases and the cloud."""

from typing import NamedTuple

from devs.core.guard import databases, remote
from devs.core.guard.calls import Call, Hazard, shown
from devs.core.guard.programs import Arguments, parse_arguments
from devs.core.privacy.patterns import pattern

DEVICE = r"/dev/(?:r?disk\d|[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|md\d|dm-\d|nbd\d|a?da\d|mapper/.|disk/.)"
_MAX_WORDS = 32
_HARMLESS = (
    "--help -help --version --dry-run --dryrun --pretend --preview-only --what-if --no-act --generate-cli-skeleton"
)
# Options that may come before a subcommand, and that take a value.
_VALUED = (
    "--context -H --host --config --profile --region --endpoint-url --output -o --project --project-name "
    "--project-directory --env-file --file --namespace --kubeconfig --kube-context --app --cwd -C --stack --zone "
    "--subscription --repo -R --filter --format --query --env --timeout --stage --selector --exclude --include"
)
_ALSO_VALUED = {
    **dict.fromkeys(("docker", "podman", "nerdctl", "docker-compose", "podman-compose"), "-c -p -t"),
    **dict.fromkeys(("kubectl", "oc", "helm"), "-n -l -f"),
    **dict.fromkeys(("heroku", "fly", "flyctl"), "-a"),
    "pulumi": "-s",
    "gh": "-X --method",
    "az": "-g --resource-group",
    "prisma": "--schema",
    "alembic": "-c -n -x",
    "restic": "-r",
}


class _Rule(NamedTuple):
    programs: str
    operands: str  # a pattern for their beginning, with spaces between them
    what: str  # {0} is the operands that follow, and {1} the pattern's group
    needs: str = ""  # one of these options
    unless: str = ""  # none of these


_DOCKER = "docker podman nerdctl"
_COMPOSE_DOWN = r"(?:(?!exec |run |logs )\S+ )*?(?:down|rm)"
_KUBERNETES_DATA = "namespaces?|ns|pvc?s?|persistentvolume(?:claim)?s?|statefulsets?|sts|crds?|secrets?|all"
_RULES = (
    # Disks
    _Rule(
        "mkfs mke2fs mkswap mkdosfs mkntfs newfs",
        r"(?:\S+ )*?(/dev/\S+|r?disk\d\w*)",
        "formats the device {1}",
        unless="-n -N",
    ),
    _Rule("blkdiscard pvremove pvcreate", r"(/dev/\S+)", "erases the device {1}"),
    _Rule("wipefs", r"(/dev/\S+)", "erases the file systems on {1}", "-a --all -o --offset", "-n"),
    _Rule("sgdisk", r".*?(/dev/\S+)", "erases partitions of {1}", "-Z -z -o -d --zap --zap-all --clear --delete"),
    _Rule("sfdisk", r"(/dev/\S+)", "erases partitions of {1}", "--delete --wipe"),
    _Rule("parted", r".*?(/dev/\S+) (?:mklabel|mktable|rm)", "erases partitions of {1}"),
    _Rule(
        "diskutil", r"(?i:(?:apfs )?(?:erase|delete|zero|random|secureErase|partitionDisk|reformat)\w*)", "erases {0}"
    ),
    _Rule("badblocks mdadm", r"(/dev/\S+)", "erases the device {1}", "-w --zero-superblock"),
    _Rule("asr", "restore", "erases the volume that it restores to", "--erase"),
    _Rule("cryptsetup", "(?:luksFormat|luksErase|erase)", "erases the encrypted device {0}"),
    _Rule("nvme", "(?:format|sanitize)", "erases the device {0}"),
    _Rule("lvremove vgremove", "", "deletes the volume {0}", unless="-t --test"),
    _Rule("zfs zpool", "destroy", "destroys {0}", unless="-n"),
    _Rule("zfs", "rollback", "discards all that was written since {0}"),
    _Rule("btrfs", r"su\w* d\w*", "deletes the subvolume {0}"),
    _Rule("tmutil", r"delete\w*", "deletes Time Machine backups"),
    _Rule("restic borg", "(?:forget|delete)", "deletes backups", unless="-n"),
    _Rule("userdel deluser", "", "deletes the home folder of {0}", "-r --remove --remove-home"),
    _Rule("crontab", "", "deletes all of the user's cron jobs", "-r"),
    # Containers and machines
    _Rule(_DOCKER, "volume (?:rm|remove)", "deletes the container volume {0}"),
    _Rule(_DOCKER, "volume prune", "deletes the container volumes that are not in use"),
    _Rule(_DOCKER, "system prune", "deletes the container volumes that are not in use", "--volumes"),
    _Rule(_DOCKER, "(?:container )?rm", "deletes the volumes of the container {0}", "-v --volumes"),
    _Rule(_DOCKER, f"compose {_COMPOSE_DOWN}", "deletes the Compose project's volumes", "-v --volumes"),
    _Rule("docker-compose podman-compose", _COMPOSE_DOWN, "deletes the Compose project's volumes", "-v --volumes"),
    _Rule("podman", "(?:system reset|machine (?:rm|reset))", "deletes all containers and their volumes"),
    _Rule("colima minikube limactl multipass orb", "delete", "deletes a virtual machine and its volumes"),
    _Rule("kind k3d", "(?:delete clusters?|cluster delete)", "deletes a local cluster and its volumes"),
    _Rule("vagrant", "destroy", "deletes a virtual machine and its disks"),
    _Rule("kubectl oc", rf"delete ((?:\S+,)?(?:{_KUBERNETES_DATA})(?:[/,.]\S+)?)", "deletes {1} {0} from the cluster"),
    _Rule(
        "kubectl oc", "delete(?! (?:pods?|po|jobs?) )", "deletes all {0} from the cluster", "--all -A --all-namespaces"
    ),
    _Rule("helm", "(?:uninstall|delete|del|un)", "deletes the release {0} from the cluster"),
    # Infrastructure
    _Rule("terraform tofu terragrunt", "(?:run-all |run )?destroy", "destroys the infrastructure that it manages"),
    _Rule("terraform tofu terragrunt", "(?:run-all )?apply", "destroys the infrastructure that it manages", "-destroy"),
    _Rule("terraform tofu", "workspace delete", "deletes the workspace {0} and its state", "-force"),
    _Rule("pulumi cdk cdktf", "(?:destroy|down)", "destroys the stack's cloud resources"),
    _Rule("pulumi", "stack rm", "deletes the stack {0} and its state", "-f --force"),
    _Rule("serverless sls sst sam azd", "(?:remove|delete|down)", "destroys the stack's cloud resources"),
    _Rule("amplify", "delete", "destroys the stack's cloud resources"),
    # Cloud services
    _Rule("aws", "s3 (?:rm|rb)", "deletes {0}"),
    _Rule("aws", r"s3 sync \S+ (s3://\S+)", "deletes from {1} whatever the source lacks", "--delete"),
    _Rule(
        "aws",
        r"(\S+ (?:(?:batch-)?delete-(?!message|tags)\S+|terminate-\S+|purge-queue|schedule-key-deletion))",
        "deletes cloud resources ({1})",
    ),
    _Rule("gsutil s3cmd s5cmd mc azcopy", "(?:rm|rb|del|remove)", "deletes {0}"),
    _Rule("gsutil", r"rsync \S+ (gs://\S+)", "deletes from {1} whatever the source lacks", "-d", "-n"),
    _Rule("gcloud", "storage rm", "deletes {0}"),
    _Rule("bq", "rm", "deletes {0} from BigQuery"),
    _Rule("rclone", r"(?:purge|delete|deletefile) (\S+:\S*)", "deletes {1}", unless="-n"),
    _Rule("rclone", r"sync \S+ (\S+:\S*)", "deletes from {1} whatever the source lacks", unless="-n"),
    _Rule(
        "gcloud az doctl hcloud linode-cli scw oci wrangler neonctl neon pscale turso supabase railway fly flyctl",
        r"(?!config |help )((?:(?!read |new |create |list )[\w-]+ ){0,4}?)(?:delete|delete-batch|destroy)",
        "deletes the cloud resource {1} {0}",
        unless="--local",
    ),
    _Rule("doctl fly flyctl", r"((?:compute )?(?:droplet|volumes?|databases|apps)) rm", "deletes the {1} {0}"),
    _Rule("eksctl kops", "delete", "deletes the {0}"),
    _Rule("heroku", "((?:apps:|addons:)?destroy|pg:reset)", "deletes an app's data ({1})"),
    _Rule("vercel", "(?:projects? )?(?:rm|remove)", "deletes {0} from Vercel"),
    _Rule("netlify", "sites:delete", "deletes the site {0}"),
    _Rule("firebase", "(?:firestore:(?:databases:)?delete|database:remove)", "deletes data from Firebase"),
    _Rule("gh glab", "(repo|release) delete", "deletes the {1} {0} from its host"),
    *(_Rule(*row) for row in databases.COMMANDS),
)
_BY_PROGRAM: dict[str, list[_Rule]] = {}
for _rule in _RULES:
    for _program in _rule.programs.split():
        _BY_PROGRAM.setdefault(_program, []).append(_rule)
_WITH_LONG_SINGLE_DASH = ("terraform", "tofu", "terragrunt", "flyway", "migrate", "goose")


def hazard_of(call: Call) -> Hazard | None:
    if call.is_remote and call.program == "rm":
        return remote.hazard_of_rm(call)
    program = pattern(r"^(mkfs|newfs)[._].*").sub(r"\1", call.program) if "fs" in call.program else call.program
    if program not in _BY_PROGRAM and program not in databases.CLIENTS:
        return None
    valued = f"{_VALUED} {_ALSO_VALUED.get(program, '')}"
    parsed = parse_arguments(call.arguments, valued, clusters=program not in _WITH_LONG_SINGLE_DASH)
    if _only_shows(call, parsed):
        return None
    what = _matched(_BY_PROGRAM.get(program, []), parsed) or _deleted_by_api(program, parsed)
    if what and databases.is_expendable(call):
        return None
    if not (what := what or databases.destruction(call)):
        return None
    return Hazard(" ".join([program, *map(shown, parsed.operands[:3])]), what, call)


def _deleted_by_api(program: str, parsed: Arguments) -> str | None:
    if program != "gh" or "DELETE" not in map(str.upper, parsed.values("-X --method")):
        return None
    found = pattern(r"api /?repos/([^/ ]+/[^/ ]+)").fullmatch(" ".join(parsed.operands))
    return found and f"deletes the repo {shown(found[1])} from its host"


def _only_shows(call: Call, parsed: Arguments) -> bool:
    asked = (parsed.options[name] for name in _HARMLESS.split() if name in parsed.options)
    return any(value not in ("false", "none") for value in asked) or call.arguments[-1:] in (["-h"], ["help"])


def _matched(rules: list[_Rule], parsed: Arguments) -> str | None:
    line = "".join(shown(word).replace(" ", "\xa0") + " " for word in parsed.operands[:_MAX_WORDS] if word)
    for rule in rules:
        is_needed = any(parsed.options.get(name, "false") != "false" for name in rule.needs.split())
        if (is_needed or not rule.needs) and not parsed.has(rule.unless):
            found = pattern(rule.operands and rf"(?:{rule.operands}) ").match(line)
            if found:
                following = line[found.end() :].split(" ")[:-1]
                named = " ".join(following[:3]) + (" and more" if following[3:] else "")
                return " ".join(rule.what.format(named, *found.groups()).split())
    return None
