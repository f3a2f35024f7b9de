"""What is compared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    """Its rows must be the same under any plan, so it selects nothing that a tie leaves open."""

    name: str
    sql: str
    then: tuple[str, ...] = ()  # Timed too, as a cursor's FETCH.
    before: tuple[str, ...] = ()  # Once for a connection, and not timed.
    is_ordered: bool = False


def generic(name: str, sql: str, arguments: str) -> Query:
    """As a prepared statement, whose plan does not know the arguments."""
    before = ("SET plan_cache_mode = force_generic_plan", f"PREPARE lookup AS {sql}")
    return Query(name, f"EXECUTE lookup({arguments})", before=before)
