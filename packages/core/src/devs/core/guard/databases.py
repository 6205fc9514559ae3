"""What database clients and migration tools wipe. A SQLite file is not their concern, since the vault saves it."""

import os

from devs.core.guard import sql
from devs.core.guard.calls import Call
from devs.core.guard.programs import all_values
from devs.core.privacy.patterns import pattern

_WIPES = "wipes the database's tables"
# Rows of the table in irreversible.py: programs, operands, what goes, the options needed, and those that rule it out.
COMMANDS: tuple[tuple[str, ...], ...] = (
    ("dropdb", r"(?:\S+ )*(\S+)", "drops the database {1}", ""),
    ("mysqladmin mariadb-admin", r"(?:\S+ )*?drop", "drops the database {0}", ""),
    ("pg_dropcluster", "", "deletes the database cluster {0}", ""),
    ("pg_restore", "", "drops the database's tables before it restores them", "-c --clean"),
    ("mongorestore", "", "drops the database's collections before it restores them", "--drop"),
    ("prisma", "migrate reset", _WIPES, ""),
    ("prisma", "db push", "may drop the database's tables and columns", "--force-reset --accept-data-loss"),
    ("drizzle-kit", r"push(?::pg|:mysql)?", "may drop the database's tables and columns", "--force"),
    ("supabase", "db reset", _WIPES, ""),
    ("supabase", "stop", "deletes the local database's volumes", "--no-backup"),
    (
        "rails rake",
        r"(?:\S+ )*?db:(?:drop|reset|purge|truncate_all|schema:load|migrate:reset|seed:replant)\S*",
        _WIPES,
        "",
        "-T --tasks -D --describe -n",
    ),
    ("manage.py django-admin django", r"(?:flush|reset_db|migrate \S+ zero)", _WIPES, ""),
    ("artisan sail", "(?:artisan )?(?:migrate:(?:fresh|refresh|reset)|db:wipe)", _WIPES, ""),
    ("console", "(?:doctrine:(?:database|schema):drop|d:[ds]:d)", _WIPES, "--force -f"),
    ("console", "doctrine:fixtures:load", _WIPES, "", "--append"),
    ("ace", "(?:migration:(?:fresh|refresh|reset)|db:wipe)", _WIPES, ""),
    ("alembic flask", "(?:db )?downgrade base", _WIPES, "", "--sql"),
    ("flyway", r"(?:\S+ )*?clean", _WIPES, ""),
    ("mvn mvnw gradle gradlew", r"(?:\S+ )*?(?:flyway:clean|flywayClean|liquibase:dropAll)", _WIPES, ""),
    ("liquibase", "(?:dropAll|drop-all)", _WIPES, ""),
    ("sequelize sequelize-cli", "db:(?:drop|migrate:undo:all)", _WIPES, ""),
    ("typeorm mikro-orm", r"(?:\S+ )*?(?:schema:drop|schema:fresh|migration:fresh)", _WIPES, ""),
    ("knex", "migrate:rollback", _WIPES, "--all"),
    ("mix", r"(?:do (?:\S+ )*?)?ecto\.(?:drop|reset),?", _WIPES, ""),
    ("dotnet dotnet-ef", "(?:ef )?database (?:drop|update 0)", _WIPES, ""),
    ("diesel sqlx", "(?:database|db) (?:drop|reset)", _WIPES, ""),
    ("dbmate migrate goose", r"(?:(?!new |create )\S+ )*?(?:drop|reset|down-to 0)", _WIPES, ""),
    ("migrate", r"(?:\S+ )*?down", _WIPES, "-all"),
    ("influx", "bucket delete", "deletes a bucket of InfluxDB", ""),
    ("etcdctl", "del", "deletes a range of keys in etcd", "--prefix --from-key"),
    ("kafka-topics kafka-topics.sh", "", "deletes the Kafka topic {0}", "--delete"),
    ("atlas", "schema clean", _WIPES, ""),
    ("wp", "db (?:drop|reset|clean)", _WIPES, ""),
)

# Each client, and the options that give it statements and files of them.
_SQL_CLIENTS = {
    "psql": ("-c --command", "-f --file"),
    **dict.fromkeys(("mysql", "mariadb", "cockroach", "cqlsh"), ("-e --execute", "")),
    **dict.fromkeys(("clickhouse", "clickhouse-client", "snowsql"), ("-q --query", "")),
    "sqlcmd": ("-Q -q", "-i"),
    "heroku": ("-c --command", "-f --file"),
    "wrangler": ("--command", "--file"),
    **dict.fromkeys(("bq", "turso"), ("", "")),
}
# Of the clients that do other things too, the word that makes them take statements.
_SQL_SUBCOMMANDS = {"heroku": "pg:psql", "wrangler": "--remote", "bq": "query", "turso": "shell"}
_MONGO_CLIENTS = ("mongo", "mongosh")
_REDIS_CLIENTS = ("redis-cli", "valkey-cli")
CLIENTS = frozenset((*_SQL_CLIENTS, *_MONGO_CLIENTS, *_REDIS_CLIENTS))
_MONGO_WIPING = r"\.(?:dropDatabase\(|drop\(\s*\)|(?:deleteMany|remove)\(\s*+(?:\{\s*+\}\s*+)?\))"
_INCLUDED = r"(?m)^[ \t]*+(?:\\i|\\\.|source) ++([^\s;]++)"
_MAX_INCLUDED = 10
_QUOTED = r""""[^"\n]*+"|'[^'\n]*+'"""

# Where a tool's project names its kind of database, and the line that does.
_SETTINGS = {
    "prisma": ("prisma/schema.prisma", r'provider\s*=\s*"(?!prisma)(\w+)"'),
    "drizzle-kit": ("drizzle.config.ts", r"""dialect:\s*["'](\w+)"""),
    **dict.fromkeys(("rails", "rake"), ("config/database.yml", r"(?m)^[ \t]*adapter: *(\w+)")),
    "artisan": (".env", r"(?m)^DB_CONNECTION=(\w+)"),
    "alembic": ("alembic.ini", r"(?m)^sqlalchemy\.url *= *(\w+)"),
}
_ENVIRONMENT_NAMES = ("RAILS_ENV", "MIX_ENV", "APP_ENV", "NODE_ENV")


def destruction(call: Call) -> str | None:
    """What it would wipe, if it is one of CLIENTS."""
    if call.program in _REDIS_CLIENTS:
        command = call.parse("-h -p -a -n -u -s --user --pass").operands[:1]
        verbs = command or [line.strip().partition(" ")[0] for line in call.input.splitlines()]
        return "deletes every key in Redis" if {"flushall", "flushdb"} & set(map(str.lower, verbs)) else None
    if call.program in _MONGO_CLIENTS:
        code = pattern(_QUOTED).sub("''", "\n".join([*_values(call, "--eval"), call.input]))
        return "wipes a MongoDB database or collection" if pattern(_MONGO_WIPING).search(code) else None
    subcommand = _SQL_SUBCOMMANDS.get(call.program)
    if call.program not in _SQL_CLIENTS or (subcommand and subcommand not in call.arguments):
        return None
    statements, files = _SQL_CLIENTS[call.program]
    text = ";\n".join([*(_values(call, statements) if statements else call.arguments[-1:]), call.input])
    names = [*_values(call, files), *pattern(_INCLUDED).findall(text)[:_MAX_INCLUDED]]
    text = ";\n".join([text, *(call.disk.read(call.path(name)) for name in names)])
    return sql.destruction(text, is_mysql=call.program in ("mysql", "mariadb"))


def is_expendable(call: Call) -> bool:
    """Whether a migration tool works on the database of the tests, or on a SQLite file."""
    settings = [*call.arguments, *(f"{name}={call.variables.get(name)}" for name in _ENVIRONMENT_NAMES)]
    settings += [f"--env={name}" for name in _values(call, "--env")]
    if any(pattern(r"(?:[A-Z]+_ENV|--env)=test(?:ing)?").fullmatch(word) for word in settings):
        return call.program not in CLIENTS
    if url := call.variables.get("DATABASE_URL"):
        return call.program not in CLIENTS and str(url).startswith(("sqlite", "file:"))
    if call.program == "manage.py":
        return os.path.isfile(call.path("db.sqlite3")) and not call.parse().has("--database --settings")
    if call.program not in _SETTINGS:
        return False
    path, line = _SETTINGS[call.program]
    kinds = pattern(line).findall(call.disk.read(call.path(path)))
    return bool(kinds) and all(kind.startswith("sqlite") for kind in kinds)


def _values(call: Call, names: str) -> list[str]:
    return all_values(call.arguments, names, "-p -u -h -d -U")
