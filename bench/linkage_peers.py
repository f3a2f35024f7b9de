"""The peer at linking records. It is imported where it is used, so that it may be missing."""

import logging

from bench.machine import cores
from bench.model import Connection, Data, Job, Peer
from bench.text_peers import strings

BLOCKING_RULES = [
    ("given", "surname"),
    ("surname", "born"),
    ("given", "born"),
    ("postcode", "surname"),
    ("postcode", "given"),
    ("street", "town"),
    ("email",),
]


def prepare_splink(data: Data, _: Connection) -> Job:
    import duckdb
    import pandas as pd
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    table = data.tables["people"]
    frame = pd.DataFrame({name: strings(column) for name, column in table.items()})
    frame = frame.drop(columns="entity").rename(columns={"id": "unique_id"}).replace("", None)

    def run(_: int) -> None:
        settings = SettingsCreator(
            link_type="dedupe_only",
            blocking_rules_to_generate_predictions=[block_on(*rule) for rule in BLOCKING_RULES],
            comparisons=[
                *map(compare.NameComparison, ("given", "surname")),
                *map(compare.JaroWinklerAtThresholds, ("street", "town")),
                *map(compare.LevenshteinAtThresholds, ("born", "postcode", "phone", "email")),
            ],
        )
        database = DuckDBAPI(duckdb.connect(config={"threads": cores()}))
        linker = Linker(database.register(frame), settings, log_level=logging.ERROR)
        training = linker.training
        training.estimate_probability_two_random_records_match([block_on("email")], recall=0.3)
        training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
        for rule in ("given", "surname"), ("postcode", "born"):
            training.estimate_parameters_using_expectation_maximisation(block_on(*rule))
        linker.inference.predict(threshold_match_probability=0.9)

    return Job(run)


SPLINK = Peer(
    "Splink",
    prepare_splink,
    "on DuckDB; it learns its own weights, and scores only the pairs of seven blocking rules",
)
