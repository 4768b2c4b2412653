import re
from pathlib import Path

import pytest

DROPS_RUNES = "text = text.translate(dict.fromkeys(range(0x16A0, 0x16EB)))"
RUNES = 'waivers:\n  - id: runes\n    reason: we serve no runes\n    text: "\\u16a0"\n'


@pytest.fixture
def waived(diff, faulty, tmp_path):
    def run(statement, waivers, document="see \u16a5 here"):
        (tmp_path / "waivers.yaml").write_bytes(waivers.encode())
        (tmp_path / "texts.txt").write_bytes(document.encode())
        options = "--cases", 0, "--text", tmp_path / "texts.txt", "--waivers", tmp_path / "waivers.yaml"
        return diff(faulty(statement), *options)

    return run


@pytest.mark.parametrize(
    "saved", [RUNES, "\ufeff" + RUNES.replace("\n", "\r\n\r\n")], ids=["clean", "windows"]
)
def test_a_waiver_accepts_its_cause(waived, saved):
    status, [search, _] = waived(DROPS_RUNES, saved)
    assert (status, search["findings"][0]["waived"]) == (0, "we serve no runes")


def test_a_waiver_that_no_longer_differs_fails(waived):
    status, [_, waiver] = waived("pass", RUNES)
    assert (status, waiver["failure"]) == (1, "its input no longer differs. Remove the waiver")


def test_a_new_difference_does_not_hide_behind_a_waived_one(waived):
    status, [search, _] = waived(f"{DROPS_RUNES}.replace('~', '')", RUNES, "\u16a0 and ~")
    assert status == 1
    assert [each["request"]["text"] for each in search["findings"] if not each["waived"]] == ["~"]


def test_a_difference_on_every_text_cannot_be_waived(waived):
    status, [search, _] = waived("text += '!'", RUNES)
    assert (status, search["findings"][0]["cause"]) == (1, "empty input: different ids, on every text")


def test_code_points_confine_a_waiver(waived):
    assert waived(DROPS_RUNES, RUNES + "    code_points: U+16A0..U+16A5\n")[0] == 0
    assert waived(DROPS_RUNES, RUNES + "    code_points: U+16A0..U+16A4 U+16A6\n")[0] == 1


@pytest.mark.parametrize(
    ("waivers", "message"),
    [
        (RUNES.replace("reason", "raeson"), "Did you mean `reason`"),
        ("version: 1\ncases: [{id: a, text: b}]", "rename `cases` to `waivers`, and give each a `reason`"),
        ("waivers: [{id: a, text: b}]", "needs a `reason`"),
        ("waivers: [{id: a, reason: b}]", "exactly one of"),
        ("waivers: [{id: a, reason: b, text: 1.10}]", "quotes"),
        ("waivers: [{id: a, reason: b, generate: joins, count: 9}]", "one input"),
        (RUNES + "    code_points: runic", "such as U+061D"),
        ("waivers: !!python/object/apply:os.getcwd []", "tag"),
    ],
)
def test_a_bad_waiver_file_is_named(waived, capsys, waivers, message):
    assert waived("pass", waivers)[0] == 2
    error = capsys.readouterr().err
    assert "waivers.yaml" in error
    assert message in error


def test_the_waiver_in_the_manual_is_sound(waived):
    [example] = re.findall(
        r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/diff.md").read_text(), re.S
    )
    status, [search, _] = waived("text = text.replace('\\u2e5d', 'a')", example, "1\u2e5d2")
    assert (status, bool(search["findings"][0]["waived"])) == (0, True)
