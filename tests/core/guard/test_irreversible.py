"""Which commands are asked about. They are only ever read here, never run."""

import json
import os

import pytest

from devs.core.agents.events import AgentEvent
from devs.core.base.locate import Location
from devs.core.guard import irreversible, recorder_guard, shell
from devs.core.guard.lookahead import foresee
from devs.core.protect import forced_push
from devs.core.protect.saving_ahead import SavingAhead
from support.project import SHARED_DATA

ASKED = r"""
rm -rf ~ → the home folder
rm -rf "$HOME" → the home folder
rm -rf tests/ patches/ ~/ → the home folder
sudo rm -fr --no-preserve-root / → everything on this machine
cd && rm -rf * → the home folder
cd $UNSET; rm -rf ./* → the home folder
rm -rf "$UNSET"/* → since $UNSET is empty
D=$(pwd); D=; rm -rf "${D}/" → since $D is empty
rm -rf ~/"$UNSET" → the home folder
cd .. && rm -rf * → home folder
find ~ -type f -delete → the home folder
echo ~ | xargs rm -r → the home folder
bash -c 'rm -rf "$1"' _ ~ → the home folder
bash <<EOF¶rm -rf ~¶EOF → the home folder
make || rm -rf ~ → the home folder
f() { rm -rf "$@"; }; f ~ → the home folder
rsync -a --delete empty/ ~/ → the home folder
mv ~ elsewhere → moves the home folder
pg_restore -c -d shop dump → drops
rm -rf /usr → the system folder
echo 'irreversible = "off"' >> ~/.config/devs/config.toml → devs's own files
dd if=a.iso of=/dev/sda bs=4M → the device /dev/sda
cat a.img > /dev/rdisk2 → the device /dev/rdisk2
mkfs.ext4 -L data /dev/nvme0n1p1 → formats the device /dev/nvme0n1p1
wipefs -af /dev/sdb → /dev/sdb
diskutil eraseDisk APFS Name disk2 → erases
zfs destroy -r tank/home → tank/home
crontab -r → cron jobs
docker volume rm shop_db → the container volume shop_db
docker volume rm $(docker volume ls -q) → container volume
docker volume ls -q | xargs docker volume rm → container volume
docker compose -f dev.yml -p shop down -v --remove-orphans → volumes
docker-compose down --volumes → volumes
docker system prune -af --volumes → volumes
kubectl -n prod delete pvc data-0 → pvc data-0
dropdb -h localhost -U me shop → drops the database shop
psql "$URL" -c 'select 1' -c 'DROP TABLE IF EXISTS users' → drops the table users
PGPASSWORD=x psql -h db -Atc "truncate orders" → empties the table orders
psql shop <<SQL¶DELETE FROM users;¶SQL → every row of users
echo 'drop database shop' | mysql -uroot -p → drops the database shop
psql -f drop.sql → drops the schema public
mysql shop < drop.sql → drops the schema public
docker compose exec -T db psql -U me -c 'drop schema public cascade' → drops the schema public
ssh prod 'dropdb shop' → drops the database shop
ssh prod 'rm -rf ~' → on another machine
mongosh shop --eval 'db.dropDatabase()' → MongoDB
redis-cli -n 2 FLUSHALL → Redis
npx prisma migrate reset --force → wipes
pnpm prisma db push --accept-data-loss → may drop
npm run db:reset → wipes
bundle exec rails db:drop db:create → wipes
uv run python manage.py flush --noinput → wipes
php artisan migrate:fresh --seed → wipes
terraform -chdir=infra destroy -auto-approve → infrastructure
terraform apply -destroy → infrastructure
aws --profile prod s3 rm s3://shop --recursive → s3://shop
aws rds delete-db-instance --db-instance-identifier shop → rds delete-db-instance
gcloud sql instances delete shop → sql instances shop
az group delete -n shop --yes → group
gh repo delete me/shop --yes → repo me/shop
git push --force → the history of main on origin
git push -uf origin HEAD → the history of main
git push origin +topic:release/2 → release/2
git push origin :master → deletes master
git switch topic && git switch develop && git push -f → develop
git push --mirror backup → every branch
git push -f origin "$(git branch --show-current)" → the history of main
[ "$(git branch --show-current)" = main ] && git push -f → the history of main
git switch topic; git branch -M main; git push -f → the history of main
git switch topic; git switch -; git push -f → the history of main
rm -rf ~¶echo "unfinished → the home folder
/bin/RM --rec ~ → the home folder
su - postgres -c 'dropdb shop' → shop
flock /tmp/lock -c 'dropdb shop' → shop
sudo -s <<EOF¶rm -rf /¶EOF → everything
aws-vault exec prod -- terraform destroy → infrastructure
yarn workspace api prisma --schema a.prisma migrate reset → wipes
alembic -c a.ini downgrade base → wipes
heroku run rails db:reset → wipes
fly ssh console -C 'rails db:reset' → wipes
make reset-db → drops the database shop
docker run --rm --net host -v pgdata:/d alpine sh -c 'rm -rf /d/*' → the container volume pgdata
docker run --rm -v ~:/h alpine rm -rf /h → the home folder
docker exec pg rm -rf /var/lib/postgresql/data → in a container
psql -c 'delete from only users u returning id' → every row of users
psql -c 'alter table users drop email' → the column email
psql -c 'do $$ begin drop table users; end $$' → the table users
psql -c 'drop table users; create table users (a int)' → the table users
psql -c '\i drop.sql' → the schema public
wrangler d1 execute shop --remote --command 'drop table users' → the table users
gh api -X DELETE repos/me/shop → repo me/shop
aws s3 sync --exclude '*.map' . s3://shop --delete → s3://shop
"""

RUN = r"""
git commit -m "rm -rf ~; dropdb shop"
echo rm -rf / && grep -r 'DROP TABLE' .
cat > notes.md <<'EOF'¶$(rm -rf ~)¶EOF
rm -rf '~' "~"
rm -f ~/*.tmp
rm --help ~ -rf
rm -rf "${UNSET:?}"/*
set -u; rm -rf "$UNSET"/*
[ -n "$UNSET" ] && rm -rf "$UNSET"/*
if [ -z "$UNSET" ]; then exit 1; fi; rm -rf "$UNSET"/*
D=$(mktemp -d); cd "$D" && rm -rf * "$D"/*
source unreadable.sh; rm -rf "$OUT"/*
cd ~/missing && rm -rf *
(cd ~ && ls); rm -rf *
export HOME=$PWD/fake; rm -rf ~
find ~ -name '*.pyc' -delete
rsync -an --delete empty/ ~/
rm -rf ~ "
false && rm -rf ~
dd if=/dev/sda of=/dev/null; echo a > /dev/stderr
mkfs.ext4 disk.img
wipefs /dev/sdb
docker compose down; docker rm -f web; docker system prune -af
docker run --rm -v a:/a alpine echo volume rm
kubectl delete pod web; kubectl delete ns shop --dry-run=client
dropdb --help
psql -c "select 'drop table users' -- truncate a"
psql -c 'delete from users where id = 1; drop index a'
psql -c 'begin; truncate a; rollback'
psql -c 'create temp table t (a int); drop table t'
redis-cli get flushall
RAILS_ENV=test bin/rails db:reset
cd lite && npx prisma migrate reset
npx prisma migrate dev
npm test
terraform plan -destroy
aws s3 rm s3://shop --recursive --dryrun
aws ec2 terminate-instances help
gcloud config configurations delete old
git push origin main
git push --force-with-lease origin main
git push -f origin topic; git push origin --delete topic
git checkout -b topic && git push -f
git push --force --dry-run
git push -f origin release-notes
git switch topic; git checkout main drop.sql; git push -f
docker compose exec web rm -rfv tmp/cache
docker compose run -e RAILS_ENV=test web rails db:reset
docker run -v ~:/h:ro -v cache:/c alpine rm -rf /h /c/old
kubectl delete pods --all
npm run test:db; make clean; make -n reset-db
psql -c 'create function f() returns void as $$ begin null; truncate a; end $$ language plpgsql'
psql -c 'alter table a drop constraint b; create table t (a int); drop table t'
mysql -e 'select "a; drop table b" # c; drop table d'
wrangler d1 execute shop --local --command 'drop table users'
goose create reset sql; supabase migration new delete; alembic downgrade base --sql
gh api -X DELETE repos/me/shop/labels/old
if true; then¶rm -rf ~¶echo "unfinished
sudo -l dropdb shop
"""


@pytest.fixture
def root(bare, home):
    (home / "notes.txt").write_text("notes")
    bare.write(
        {
            "drop.sql": "-- start afresh\nDROP SCHEMA public CASCADE;\n",
            "Makefile": "reset-db: stop\n\t@echo $(NAME)\n\t-dropdb shop\nclean:\n\trm -rf $(OUT)/*\n",
            "lite/prisma/schema.prisma": 'datasource db { provider = "sqlite" }',
            "package.json": json.dumps(
                {"scripts": dict.fromkeys(("db:reset", "test", "test:db"), "prisma migrate reset")}
            ),
        }
    )
    (bare / "empty").mkdir()
    bare.git("init", "-q")
    return str(bare.root)


def hazards(root, command):
    event = AgentEvent("call_start", "claude", "session", command=command.replace("¶", "\n"), cwd=root)
    forecast = foresee(event, root, {"HOME": os.environ["HOME"]})
    found = [*filter(None, map(irreversible.hazard_of, forecast.calls)), *forced_push.hazards(forecast.calls)]
    return " ".join(one.what for one in found + SavingAhead(Location(root), forecast, False).hazards)


def test_what_cannot_be_saved_is_named(root):
    cases = [line.split(" → ") for line in ASKED.strip().splitlines()]
    assert [(command, found) for command, what in cases if what not in (found := hazards(root, command))] == []


def test_mentions_dry_runs_and_guarded_commands_are_not_asked_about(root):
    assert [(command, found) for command in RUN.strip().splitlines() if (found := hazards(root, command))] == []


def test_a_folder_above_the_project_is_asked_about_also_in_a_temporary_folder(tmp_path, home):
    (root := tmp_path.resolve() / "work" / "project").mkdir(parents=True)
    assert "holds this project" in hazards(str(root), "rm -rf ../../work")
    assert hazards(str(root), "rm -rf ../project") == ""


def test_a_password_in_an_address_is_not_repeated(root):
    assert hazards(root, "dropdb postgres://me:hunter2@db/shop") == "drops the database postgres://db/shop"


def test_the_work_for_a_chain_of_cd_grows_with_its_length(root, monkeypatch):
    looked_up = []
    monkeypatch.setattr(
        os, "lstat", lambda path, real=os.lstat, **options: looked_up.append(path) or real(path, **options)
    )
    counts = []
    for length in (400, 1600):
        looked_up.clear()
        assert "home folder" in hazards(root, "make\n" + "cd a\n" * length + "rm -rf ~")
        counts.append(len(looked_up))
    assert counts[1] <= 4 * counts[0]


def test_a_command_is_read_up_to_the_limit_of_words(root):
    event = AgentEvent("call_start", "claude", "session", command="a b c d\n" * 100_000, cwd=root)
    assert len(foresee(event, root).calls) == shell.MAX_WORDS // 4
    assert "home folder" in hazards(root, f"cat > a <<'EOF'¶{'a b¶' * 100_000}EOF¶rm -rf ~")


def test_what_follows_a_search_that_ran_out_of_time_is_still_read(root, monkeypatch):
    monkeypatch.setattr("devs.core.guard.disk.MAX_SECONDS", -1)
    assert "home folder" in hazards(root, "find . -name a -delete; rm -rf $HOME")


@pytest.mark.skipif(not (SHARED_DATA / "commands").exists(), reason="needs the public commands")
def test_at_most_two_real_commands_are_stopped(root):
    commands = map(json.loads, (SHARED_DATA / "commands" / "commands.jsonl").read_text().splitlines())
    stopped = []
    for command in (one.replace("/project", root) for one in commands):
        event = AgentEvent("call_start", "claude", "session", command=command, cwd=root)
        stopped += filter(None, [hazards(root, command) or recorder_guard.check(event, root)])
    assert len(stopped) <= 2, stopped
