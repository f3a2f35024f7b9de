"""pg_kernels_activity shows each running call to those who may see it."""

import pytest

from test.engine.calls import ENDLESS_ROWS, ENDLESS_SCORING
from test.engine.observe import activity, backend, failure, frozen, scalar, wait_until


@pytest.mark.parametrize("function", ENDLESS_SCORING)
def test_row_describes_the_call_and_progress_rises(db, start, endless_on, each_device, function):
    query = endless_on(each_device)[function]
    before = scalar(db, "SELECT clock_timestamp()")
    caller, call = start(query, device=each_device)
    pid = caller.info.backend_pid
    row = activity(db)[pid]
    assert (row.function, row.device) == (function, each_device)
    assert before <= row.started <= scalar(db, "SELECT clock_timestamp()")

    seen = [row.progress]

    def has_risen_twice():
        seen.append(activity(db)[pid].progress)
        return len(set(seen)) > 2

    wait_until(has_risen_twice, "progress has risen")
    assert seen == sorted(seen)
    assert seen[0] >= 0
    assert seen[-1] < 0.5, "most of an endless call is still to do"

    caller.cancel()
    assert failure(call).sqlstate == "57014"
    wait_until(lambda: not activity(db), "the row is gone")


def test_state_says_when_the_backend_is_not_taking_rows(db, start):
    caller, _ = start(ENDLESS_ROWS["jaro_winkler_join"], "returning")
    with frozen(backend(caller)):
        wait_until(
            lambda: [row.state for row in activity(db).values()] == ["returning"], "it returns"
        )


def test_other_roles_calls_are_shown_only_to_pg_read_all_stats(connect, start):
    alice, bob = (start(user=role)[0].info.backend_pid for role in ("alice", "bob"))
    assert set(activity(connect(user="alice"))) == {alice}
    assert set(activity(connect(user="bob"))) == {bob}
    assert set(activity(connect(user="monitor"))) == {alice, bob}
    superuser = connect()
    assert set(activity(superuser)) == {alice, bob}
    superuser.execute("SET ROLE bob")
    assert set(activity(superuser)) == {bob}
