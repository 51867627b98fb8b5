from pathlib import Path

from docmill.events.rota import MOST_RUNS, Rota
from docmill.events.sensor import Settling


def test_a_file_written_at_once_is_prompt_and_a_slow_copy_is_given_time():
    settling, memo, copy = Settling(), Path("memo.md"), Path("copy.pdf")
    assert settling.settled([memo, copy], 0) == []
    looked = [path for tick in range(1, 20) for path in settling.settled([copy], tick / 20)]
    assert looked == [memo]
    assert settling.settled([], 1.5) == []
    assert settling.settled([], 2) == [copy]
    assert settling.settled([], 9) == []


def test_busy_tenants_take_turns_with_a_newcomer():
    rota, busy = Rota(1), [f"busy{number}" for number in range(MOST_RUNS)]
    assert rota.admit(busy, 1) == (busy, None)
    assert rota.admit([*busy, "new"], 2) == ([], None)
    rota.running.remove("busy0")
    assert rota.admit([*busy, "new"], 3)[0] == ["new"]


def test_one_tenant_gets_a_second_run_but_no_third():
    rota = Rota(1)
    admitted = [rota.admit(["a"], now)[0] for now in (1, 1.01, 2, 3)]
    assert admitted == [["a"], [], ["a"], []]
