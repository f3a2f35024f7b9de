# shellcheck shell=bash
# Sourced by the demo and the tests, which must leave the machine's PostgreSQL as it is.

make_arguments=(--jobs "$(nproc)" --no-print-directory "PG_CONFIG=${PG_CONFIG:-pg_config}")

build() {
    make "${make_arguments[@]}" "$@"
}

# Builds the extension and installs it into a private copy of PostgreSQL, which $PG_CONFIG then
# names, so that test/cluster.py runs it. The copy goes when the script ends.
stage() {
    build
    umask 022 # Under root, the server runs as another user.
    stage_root=$(mktemp -d -t pg_kernels-stage-XXXXXX)
    trap 'rm -rf "$stage_root"' EXIT
    chmod 755 "$stage_root"
    PG_CONFIG=$(/usr/bin/python3 -m test.installation "$stage_root")
    export PG_CONFIG
    build --silent install DESTDIR="$stage_root"
}

# Runs a command against a throwaway server of the installation that $PG_CONFIG names.
with_server() {
    /usr/bin/python3 -m test.cluster "$@"
}

# Runs pg_regress on the given device, and shows what differs.
installcheck() {
    with_server env PGOPTIONS="-c pg_kernels.device=$1" make "${make_arguments[@]}" installcheck || {
        cat regression.diffs
        return 1
    }
}
