import codecs
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from devs.core import Recorder
from devs.core.agents.events import AgentEvent
from devs.core.capture import intake
from devs.core.insight.prices import Prices, Usage
from support.formats import plant
from support.transcripts import ClaudeLines

SONNET = "claude-sonnet-4-5"
WHEN = "2026-03-01T10:00:00.000Z"


def listed(model, tokens_in, out, read=0, written=0, **more):
    counts = {"input_tokens": tokens_in, "output_tokens": out, "cache_read_tokens": read, "cache_write_tokens": written}
    at = datetime(2026, 3, 1, 10, tzinfo=UTC)
    price = genai_prices.calc_price(genai_prices.Usage(**counts, **more), model, genai_request_timestamp=at)
    return pytest.approx(float(price.total_price))


def cost(recorder, model, tokens_in, out, read=0, written=0, for_an_hour=0, is_total=False):
    return Prices(recorder._store).cost(
        Usage("s", WHEN, 1, model, tokens_in, read, written, for_an_hour, out, is_total)
    )


def costs(project, by):
    return {row["key"]: row["cost_usd"] for row in project.json("stats", "--by", by)}


@pytest.mark.parametrize("size", [50_000, 200_000, 200_001, 900_000])
def test_every_model_of_the_main_providers_costs_what_the_library_says(recorder, size):
    models = [model.id for one in providers if one.id in ("anthropic", "openai", "google") for model in one.models]
    priced = {model: found for model in models if (found := cost(recorder, model, size, 700, 30_000, 9000, 4000))}
    assert len(priced) > 50
    for model, found in priced.items():
        assert found == listed(model, size, 700, 30_000, 9000, cache_write_1h_tokens=4000), model


@pytest.mark.parametrize("model", [f"anthropic/{SONNET}", f"{SONNET}[1m]", f"us.anthropic.{SONNET}-20250929-v1:0"])
def test_a_model_is_known_as_agents_write_it(recorder, model):
    assert cost(recorder, model, 100_000, 0) == pytest.approx(0.3, rel=0.11)


def test_a_sessions_total_is_not_priced_as_one_long_request(recorder):
    assert cost(recorder, SONNET, 1_000_000, 0, is_total=True) == 3 < cost(recorder, SONNET, 1_000_000, 0)


def test_a_transcripts_cache_writes_are_stored_and_priced(project, tmp_path):
    lines = ClaudeLines(cwd=project.root).user("Go").reply("Done")
    lines.records[-1]["message"]["model"] = SONNET
    lines.records[-1]["message"]["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 15}
    project.devs("import", lines.write(tmp_path / "one.jsonl"))
    assert project.sql("SELECT input_tokens, cached_tokens, cache_write_tokens FROM token_usage") == [(123, 100, 20)]
    assert costs(project, "model") == {SONNET: listed(SONNET, 123, 10, 100, 20, cache_write_1h_tokens=15)}
    assert "<$0.01" in project.devs("stats").out


def test_every_grouping_and_the_review_give_the_same_dollars(project, recorder, session, act):
    project.sh("git init -qb main && git -c user.name=A -c user.email=a@example.com commit -qm first --allow-empty")
    project.devs("config", "set", "prices", "own input=1 output=10 cache_read=0.5 cache_write=2")
    first = session.prompt("One")
    session.usage("own", 4_000_000, 100_000, cached_tokens=2_000_000, cache_write_tokens=1_000_000)
    second = session.prompt("Two")
    act("git switch -qc topic")
    act({"a": "1"})
    session.usage("own", 2_000_000, 0)
    ((external,),) = project.sql("SELECT external_id FROM sessions")
    counts = {"input_tokens": 500_000, "cache_write_tokens": 0}
    intake.take(recorder._store, AgentEvent("usage", "claude", external, subagent="sub", model="own", details=counts))
    assert costs(project, "prompt") == {str(first): 5, str(second): 2.5}
    assert costs(project, "branch") == {"main": 5, "topic": 2.5}
    assert [list(costs(project, by).values()) for by in ("session", "agent", "day", "model")] == [[7.5]] * 4
    assert costs(project, "tool") == {"Bash": None}
    assert project.json("review")["cost_usd"] == 2.5
    assert project.json("review", "--session", session.id)["cost_usd"] == 7.5
    for arguments in (("stats", "--by", "prompt"), ("review",), ("review", "--markdown")):
        text = project.devs(*arguments).out
        assert "$2.50" in text and "estimate at list prices" in text


def test_an_unknown_model_is_not_priced_and_never_zero(project, session):
    session.prompt("Go")
    session.usage("homemade", 1000, 10)
    assert costs(project, "model") == {"homemade": None}
    assert "not priced" in (text := project.devs("stats").out) and "$0" not in text
    session.usage(SONNET, 100_000, 0)
    assert "$0.30+" in project.devs("stats").out
    found = project.json("review")
    assert found["cost_usd"] == 0.3 and "homemade" in found["cost_note"]


def test_a_well_known_model_is_priced_though_an_env_file_names_it(project, session, act):
    act({".env": f"MODEL={SONNET}\nOTHER=our-secret-model\n"})
    for model in (SONNET, "our-secret-model"):
        session.usage(model, 100_000, 0)
    assert costs(project, "model") == {SONNET: 0.3, "[masked]": None}


def test_rows_of_the_first_release_say_that_their_cache_writes_are_unknown(bare):
    plant(bare, 1)
    (row,) = bare.json("stats", "--by", "model")
    assert (row["cache_write_tokens"], row["unknown_cache_writes"]) == (None, 1)
    assert bare.sql("SELECT cache_write_tokens FROM token_usage") == [(None,)]
    assert "Cache writes are unknown for 1 older response" in bare.devs("stats").out
    bare.devs("verify")


@pytest.mark.parametrize(
    "saved",
    [
        b'prices = "other input=9 output=9; GPT-4.1: input = $2, output = 8.0"',
        b'prices = ["gpt-4.* input=2 output=8"]',
        b"[prices.gpt-4.1]\ninput = 2\noutput = 8",
        codecs.BOM_UTF8 + b'[prices]\r\n"gpt-4.1" = { input = "2", output = 8 }\r\n',
    ],
)
def test_own_prices_are_read_as_people_write_them(project, saved):
    (project / ".devs/config.toml").write_bytes(saved)
    project.devs("config", "set", "--global", "prices", "gpt-4.0 input=7 output=7; personal input=1 output=0")
    with Recorder.open(project.root) as recorder:
        assert cost(recorder, "gpt-4.1", 1_000_000, 1_000_000, read=500_000) == 10
        assert cost(recorder, "personal", 1_000_000, 0) == 1
    project.devs("config", "unset", "prices")
    assert "gpt" not in (project / ".devs/config.toml").read_text().lower()


@pytest.mark.parametrize("prices", ["input=-1 output=1", "input=1,5 output=1", "input=nan output=1", "input=1", "in=1"])
def test_a_bad_price_gets_a_cause_and_a_hint(project, session, prices):
    session.prompt("Go")
    session.usage(SONNET, 10, 1)
    assert "prices must be" in project.devs("config", "set", "prices", f"m {prices}", status=1).err
    for saved in (f'prices = "m {prices}"', f"[prices.m]\n{prices} oops"):
        (project / ".devs/config.toml").write_text(saved)
        error = project.devs("stats", status=1).err
        assert "config.toml" in error and "hint:" in error
    found = project.json("review")
    assert found["cost_usd"] is None and "config.toml" in found["cost_note"]
