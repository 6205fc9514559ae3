import json
import random
import tomllib

import pytest

from devs.core.base.errors import DevsError
from devs.core.connect.jsonc import JsonText

JSON_SETTINGS = [
    b"",
    b" \n",
    b"{}",
    b"{ }\n",
    b"\xef\xbb\xbf{}\r\n",
    b"// mine\n{\n  // nothing yet\n}\n",
    b'{"hooks":{},"mcpServers":{ }}',
    b'{"hooks": {"BeforeTool": []}, "url": "http://a/*b*/,}"}',
    b'{\r\n\t"theme": "caf\xe9", // latin-1\r\n\t"mcpServers": {\r\n\t\t"x": {"command": "x"},\r\n\t},\r\n}\r\n',
    b'{\n    "hooks": {\n        "AfterTool": [\n            {"hooks": [{"command": "x"}]} //\n        ]\n    }\n}',
    b'{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}, "n": 1.10e3}',
    b'{\r  "a": 1 // old line ends\r}\r',
]


def meaning(path):
    return JsonText(path.read_bytes().decode("utf-8-sig", "replace")).value


@pytest.mark.parametrize("original", JSON_SETTINGS)
def test_json_settings_come_back_byte_for_byte(connections, write, original):
    path = write(".gemini/settings.json", original)
    connections.connect(["gemini"])
    assert meaning(path)["mcpServers"]["devs"]["args"] == ["mcp"]
    assert meaning(path)["hooks"]["AfterTool"][-1]["hooks"][0]["timeout"] == 30_000
    if b"\r" in original:
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    connections.disconnect()
    assert path.read_bytes() == original


@pytest.mark.parametrize("original", ["{}", '{"version": 1}', '{"version": 1, "hooks": {}}', '{"hooks": {"stop": []}}'])
def test_cursors_version_goes_only_if_it_was_added(connections, write, original):
    path = write(".cursor/hooks.json", original)
    connections.connect(["cursor"])
    assert meaning(path)["version"] == 1
    connections.disconnect()
    assert path.read_text() == original


def test_an_entry_follows_the_files_indentation(connections, write, program):
    path = write(".vscode/mcp.json", '{\n\t"servers": {\n\t\t"x": {} // mine\n\t}\n}\n')
    connections.connect(["vscode"])
    assert path.read_text() == (
        '{\n\t"servers": {\n\t\t"x": {}, // mine\n\t\t"devs": {\n'
        f'\t\t\t"command": "{program}",\n\t\t\t"args": [\n\t\t\t\t"mcp"\n\t\t\t],\n\t\t\t"type": "stdio"\n'
        "\t\t}\n\t}\n}\n"
    )


def random_container(chance, newline, is_object, size):
    def gap():
        return "".join(chance.choices(["", " ", newline, newline + "  ", "/* , ] */", f" // }}{newline}"], k=2))

    items = [
        gap() + (f'"k{n}"{gap()}:' if is_object else "") + chance.choice(["1", '"//,]"', "[]"]) + gap()
        for n in range(size)
    ]
    inside = ",".join(items) + (chance.choice(["", "," + gap()]) if items else gap() + "/**/" + gap())
    return "{" + inside + "}" if is_object else "[" + inside + "]"


def test_remove_undoes_append_and_can_take_any_item_in_any_layout():
    chance = random.Random(1)
    for _ in range(1000):
        is_object, size = chance.random() < 0.5, chance.randrange(4)
        text = random_container(chance, chance.choice(["\n", "\r\n"]), is_object, size)
        document = JsonText(text)
        value = document.value
        document.append((), {"a": [1]}, "new" if is_object else None)
        assert document.value == ({**value, "new": {"a": [1]}} if is_object else [*value, {"a": [1]}])
        document.remove(("new" if is_object else size,))
        assert document.text == text
        if size:
            key = chance.choice(list(value)) if is_object else chance.randrange(size)
            document.remove((key,))
            del value[key]
            assert document.value == value


@pytest.mark.parametrize(
    "original",
    [
        b"",
        b"\n",
        b'model = "m"',
        b'model = "m"\n\n\n',
        b"x = nan # no newline",
        b'\xef\xbb\xbf# mine\r\n[mcp_servers.x]\r\ncommand = "x" # keep\r\n\r\n[tools]\r\na = 1\r\n',
        b"[mcp_servers]\n",
        b'mcp_servers.x.command = "x"\n',
    ],
)
def test_toml_settings_come_back_byte_for_byte(connections, write, program, original):
    path = write(".codex/config.toml", original)
    connections.connect(["codex"])
    assert path.read_bytes().startswith(original)
    server = tomllib.loads(path.read_text("utf-8-sig"))["mcp_servers"]["devs"]
    assert server == {"command": str(program), "args": ["mcp"], "default_tools_approval_mode": "approve"}
    connections.disconnect()
    assert path.read_bytes() == original


def test_a_server_that_was_made_text_only_is_still_ours(connections, write):
    path = write(".codex/config.toml", "# mine\n")
    connections.connect(["codex"])
    path.write_text(path.read_text().replace('"mcp"', '"mcp", "--text-only"'))
    connections.connect(["codex"])
    assert "--text-only" in path.read_text()
    connections.disconnect()
    assert "devs" not in path.read_text()


def test_an_inline_toml_table_keeps_its_meaning(connections, write):
    path = write(".codex/config.toml", 'mcp_servers = { x = { command = "x" } } # mine\n')
    connections.connect(["codex"])
    assert set(tomllib.loads(path.read_text())["mcp_servers"]) == {"x", "devs"}
    connections.disconnect()
    assert tomllib.loads(path.read_text()) == {"mcp_servers": {"x": {"command": "x"}}}
    assert "# mine" in path.read_text()


def test_toml_added_after_the_entry_stays_with_its_comments(connections, write):
    path = write(".codex/config.toml", 'model = "m"\n')
    connections.connect(["codex"])
    later = '\n# my server\n[mcp_servers.x]\ncommand = "x"\n'
    path.write_text(path.read_text() + '\n[mcp_servers.devs.env]\nA = "1"\n' + later)
    connections.disconnect()
    assert path.read_text() == 'model = "m"\n' + later


def test_settings_added_after_connecting_stay(connections, root):
    connections.connect(["claude"])
    path = root / ".claude/settings.local.json"
    settings = meaning(path)
    settings["permissions"]["allow"].append("Bash(ls)")
    mine = {"type": "command", "command": "devs hook claude && notify"}
    settings["hooks"]["Stop"][0]["hooks"].append(mine)
    path.write_text(json.dumps(settings, indent=4))
    connections.disconnect()
    left = {"hooks": {"Stop": [{"hooks": [mine]}]}, "permissions": {"allow": ["Bash(ls)"]}}
    assert path.read_text() == json.dumps(left, indent=4)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".gemini/settings.json", '{\n"a": }', "line 2"),
        (".gemini/settings.json", '{"a": [,]}', "invalid JSON"),
        (".gemini/settings.json", '{"a": NaN}', "NaN"),
        (".gemini/settings.json", "{} /* open", "invalid JSON"),
        pytest.param(".gemini/settings.json", "[" * 100_000, "invalid JSON", id="deep"),
        (".gemini/settings.json", "[]", "JSON object"),
        (".gemini/settings.json", '{"hooks": null}', '"hooks" is not an object'),
        (".gemini/settings.json", '{"hooks": {"AfterTool": {}}}', '"hooks.AfterTool" is not a list'),
        (".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".gemini/settings.json/file", "", "not a regular file"),
        (".codex/config.toml", "a = ", "invalid TOML"),
        (".codex/config.toml", "mcp_servers = 1", "not a table"),
    ],
)
def test_an_invalid_file_is_refused_and_no_file_changes(connections, write, everything, name, content, cause):
    write(name, content)
    before = everything()
    with pytest.raises(DevsError, match=cause) as refusal:
        connections.connect(["claude", "codex", "gemini"])
    assert name.removesuffix("/file") in refusal.value.message
    assert everything() == before
    assert connections.list() == []


def test_a_failed_write_takes_back_the_earlier_ones(connections, write, everything):
    write(".claude/settings.local.json", '{"a": 1}')
    write(".gemini", "a file where the folder should be")
    before = everything()
    with pytest.raises(DevsError, match="cannot write"):
        connections.connect(["claude", "codex", "gemini"])
    assert everything() == before


def test_a_linked_file_stays_a_link_and_keeps_its_mode(connections, root, home, everything):
    target = home / "dotfiles.json"
    target.write_text('{"a": 1}')
    target.chmod(0o640)
    (root / ".mcp.json").symlink_to(target)
    before = everything()
    connections.connect(["claude"])
    assert (root / ".mcp.json").is_symlink()
    assert "devs" in meaning(target)["mcpServers"]
    connections.disconnect()
    assert everything() == before
