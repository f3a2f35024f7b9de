"""The peer at linking records. It is imported where it is used, so that it may be missing."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from bench.labelled import fields_of, pairs_within
from bench.machine import cores
from bench.model import Connection, Data, Job, Peer, Table
from bench.text_peers import strings

Rule = tuple[str, ...]
THRESHOLD = 0.9


class Design(NamedTuple):
    """What a user of Splink must choose."""

    blocking: list[Rule]
    training: list[Rule]
    sure: Rule  # Taken to hold for 30% of the matches, and for no other pair.
    names: Rule = ()
    codes: Rule = ()


def design_for_people(_: Table) -> Design:
    blocking = (
        "given,surname surname,born given,born postcode,surname postcode,given street,town email"
    )
    return Design(
        [tuple(rule.split(",")) for rule in blocking.split()],
        training=[("given", "surname"), ("postcode", "born")],
        sure=("email",),
        names=("given", "surname"),
        codes=("born", "postcode", "phone", "email"),
    )


def design_for_any(table: Table) -> Design:
    """Blocks on the eight fields, or pairs of them, that keep the most pairs, up to 30 a row."""

    def pairs_of(rule: Rule) -> int:
        present = np.all([np.strings.str_len(table[field]) > 0 for field in rule], axis=0)
        return pairs_within(*(table[field][present] for field in rule))

    fields, most = fields_of(table), 30 * len(table["id"])
    sizes: dict[Rule, int] = {(field,): pairs_of((field,)) for field in fields}
    coarse = [field for field in fields if sizes[(field,)] > most]
    sizes |= {rule: pairs_of(rule) for rule in combinations(coarse, 2)}
    rules = sorted((r for r in sizes if 0 < sizes[r] <= most), key=lambda rule: -sizes[rule])[:8]
    other = next((rule for rule in rules if not set(rule) & set(rules[0])), rules[-1])
    digits = [field for field in fields if np.strings.isdigit(table[field]).mean() > 0.5]
    return Design(rules, [rules[0], other], rules[0] + other, codes=tuple(digits))


def prepare(
    design_for: Callable[[Table], Design], clusters: bool, data: Data, _: Connection
) -> Job:
    import duckdb
    import pandas as pd
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    table = data.tables["people"]
    design = design_for(table)
    frame = pd.DataFrame({name: strings(table[name]) for name in fields_of(table)})
    frame = frame.replace("", None).assign(unique_id=table["id"])
    frames = [part for _, part in frame.groupby(table["source"])] if "source" in table else [frame]

    def comparison(field: str) -> Any:
        if field in design.names:
            return compare.NameComparison(field)
        kind = (
            compare.LevenshteinAtThresholds
            if field in design.codes
            else compare.JaroWinklerAtThresholds
        )
        return kind(field).configure(term_frequency_adjustments=not design.names)

    def run(_: int) -> Any:
        settings = SettingsCreator(
            link_type="link_only" if len(frames) > 1 else "dedupe_only",
            blocking_rules_to_generate_predictions=[block_on(*rule) for rule in design.blocking],
            comparisons=[*map(comparison, fields_of(table))],
        )
        database = DuckDBAPI(duckdb.connect(config={"threads": cores()}))
        linker = Linker([*map(database.register, frames)], settings, log_level=logging.ERROR)
        training = linker.training
        training.estimate_probability_two_random_records_match([block_on(*design.sure)], recall=0.3)
        training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
        for rule in design.training:
            training.estimate_parameters_using_expectation_maximisation(block_on(*rule))
        pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
        if not clusters:
            return None
        found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, THRESHOLD)
        return (
            found.as_duckdbpyrelation()
            .order("unique_id")
            .select("cluster_id")
            .fetchnumpy()["cluster_id"]
        )

    return Job(run)


ON_PEOPLE = (
    "on DuckDB; it learns its own weights, and scores only the pairs of seven blocking rules"
)
SPLINK_ON_PAIRS = Peer("Splink", partial(prepare, design_for_people, False), ON_PEOPLE)
SPLINK_ON_PEOPLE = Peer("Splink", partial(prepare, design_for_people, True), ON_PEOPLE)
SPLINK_ON_ANY = Peer(
    "Splink",
    partial(prepare, design_for_any, True),
    "on DuckDB, with comparisons and blocking rules that were chosen by a rule of thumb",
)
