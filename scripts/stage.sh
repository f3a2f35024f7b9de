# shellcheck shell=bash
# Sourced by the demo and the tests, which must leave the machine's PostgreSQL as it is.

make_arguments=(--jobs "$(nproc)" --no-print-directory "PG_CONFIG=${PG_CONFIG:-pg_config}")

umask 022 # Under root, the server runs as another user.
scratch=$(mktemp -d -t pg_kernels-stage-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"

# step TITLE COMMAND...: prints one line, and the command's output only if it fails.
step() {
    local log start=$SECONDS status
    log=$(mktemp -p "$scratch")
    printf '%s... ' "$1"
    # Under `if` or `||`, a function would go on after a command in it has failed.
    set +e
    (
        set -e
        "${@:2}"
    ) >"$log" 2>&1
    status=$?
    set -e
    if ((status != 0)); then
        echo failed
        cat "$log" >&2
        return "$status"
    fi
    echo "$((SECONDS - start)) s"
}

# The architecture of this machine's first GPU, as CUDA_ARCHS names it; empty if there is none.
card_architecture() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -n '1s/^\([0-9]*\)\.\([0-9]\)$/\1\2/p' || true
}

build() {
    make "${make_arguments[@]}" "$@"
}

# stage NAME [MAKE ARGUMENT...]: installs the extension into a private copy of PostgreSQL, which
# $PG_CONFIG then names, so that test/cluster.py runs it. The copy goes when the script ends.
stage() {
    PG_CONFIG=$(/usr/bin/python3 -m test.installation "$scratch/$1")
    export PG_CONFIG
    step "Building" build install DESTDIR="$scratch/$1" "${@:2}"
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
