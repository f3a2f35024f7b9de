"""Each release's catalog works with this library, and ALTER EXTENSION UPDATE loses nothing."""

import pytest

from test.cluster import Cluster
from test.stored_objects import RELEASES, SCHEMAS, contents

VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'pg_kernels'"
MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
           CASE classid
           WHEN 'pg_proc'::regclass THEN (
               SELECT CASE prokind WHEN 'a' THEN (SELECT (to_jsonb(a) - 'aggfnoid')::text
                                                  FROM pg_aggregate AS a WHERE aggfnoid = objid)
                      ELSE pg_get_functiondef(objid) END || coalesce(proacl::text, '')
               FROM pg_proc WHERE oid = objid)
           WHEN 'pg_class'::regclass THEN (
               SELECT pg_get_viewdef(objid) || relacl::text FROM pg_class WHERE oid = objid)
           WHEN 'pg_operator'::regclass THEN (
               SELECT (oprcode, oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin)::text
               FROM pg_operator WHERE oid = objid)
           WHEN 'pg_opclass'::regclass THEN (
               SELECT opcdefault::text FROM pg_opclass WHERE oid = objid)
           WHEN 'pg_opfamily'::regclass THEN ARRAY(
               SELECT pg_describe_object(tableoid, oid, 0) || amopsortfamily
               FROM pg_amop WHERE amopfamily = objid
               UNION ALL
               SELECT pg_describe_object(tableoid, oid, 0) FROM pg_amproc WHERE amprocfamily = objid
               ORDER BY 1)::text
           END
    FROM pg_depend JOIN pg_extension AS extension ON extension.oid = refobjid
    WHERE extname = 'pg_kernels' AND deptype = 'e' ORDER BY 1"""


@pytest.fixture(params=RELEASES)
def version(request):
    return request.param


@pytest.fixture
def databases(device, version):
    """One at that version, and one with a fresh install."""
    with Cluster({"pg_kernels.device": device}) as server:
        server.run("createdb", "--template=template0", "old")
        with server.connect("old") as old, server.connect() as fresh:
            old.execute(f"CREATE EXTENSION pg_kernels VERSION '{version}'")
            yield old, fresh


def test_views_and_indexes_work_before_the_update_and_after(databases, version):
    old, fresh = databases
    for db in databases:
        db.execute(SCHEMAS[version])
    expected = contents(fresh, version)
    assert contents(old, version) == expected
    old.execute("ALTER EXTENSION pg_kernels UPDATE")
    assert contents(old, version) == expected
    assert old.execute("SELECT bottom_k(id, id, 2) FROM people").fetchone() == ([1, 2],)


def test_update_equals_a_fresh_install(databases):
    old, fresh = databases
    expected = fresh.execute(MEMBERS).fetchall()
    assert old.execute(VERSION).fetchall() != fresh.execute(VERSION).fetchall()
    old.execute("CREATE SCHEMA moved; ALTER EXTENSION pg_kernels SET SCHEMA moved")
    old.execute("ALTER EXTENSION pg_kernels UPDATE; ALTER EXTENSION pg_kernels SET SCHEMA public")
    assert old.execute(MEMBERS).fetchall() == expected
    assert old.execute(VERSION).fetchall() == fresh.execute(VERSION).fetchall()
