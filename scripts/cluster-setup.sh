# shellcheck shell=bash
# What the scripts that start and stop daemons share. Source it: it takes --config DIR off the
# arguments, reads tagmill-env.sh, and sets scripts, TAGMILL and TAGMILL_CONF_DIR.

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
TAGMILL_CONF_DIR=${TAGMILL_CONF_DIR:-${HADOOP_CONF_DIR:-$scripts/../conf}}
if [[ ${1-} == --config ]]; then
    [[ -d ${2-} ]] || die "--config needs a directory"
    TAGMILL_CONF_DIR=$2
    shift 2
fi
TAGMILL_CONF_DIR=$(realpath -ms "$TAGMILL_CONF_DIR")
export TAGMILL_CONF_DIR
if [[ -f $TAGMILL_CONF_DIR/tagmill-env.sh ]]; then
    # shellcheck source=/dev/null
    source "$TAGMILL_CONF_DIR/tagmill-env.sh"
fi
[[ -d $scripts/../bin ]] && built=bin || built=build # an installation, or the source tree
TAGMILL=$(realpath -ms "${TAGMILL:-$scripts/../$built/tagmill}")
export TAGMILL
[[ -x $TAGMILL ]] || die "$TAGMILL is not built: run scripts/quickstart.sh"

# Prints the hosts of the slaves file, one on each line; with no such file, localhost.
slaves() {
    if [[ ! -f $TAGMILL_CONF_DIR/slaves ]]; then
        echo localhost
        return
    fi
    sed 's/^\xef\xbb\xbf//; s/#.*//' "$TAGMILL_CONF_DIR/slaves" | tr -s '[:space:]' '\n' |
        sed -E '/^$/d; s/^(127\.0\.0\.1|::1)$/localhost/'
}

# on HOST COMMAND...: runs the command on that host, with the same words and our settings.
on() {
    local host=$1 name settings=() options
    shift
    for name in TAGMILL TAGMILL_CONF_DIR TAGMILL_LOG_DIR TAGMILL_PID_DIR; do
        [[ -z ${!name-} ]] || settings+=("$name=${!name}")
    done
    if [[ $host == localhost ]]; then
        env "${settings[@]}" "$@"
        return
    fi
    read -ra options <<<"${TAGMILL_SSH_OPTS-}"
    ssh "${options[@]}" -o BatchMode=yes -o ConnectTimeout=10 -- "$host" \
        "env ${settings[*]@Q} ${*@Q}"
}

# Copies standard input to standard output, with "HOST: " before each line.
label() {
    local line
    while IFS= read -r line; do
        printf '%s: %s\n' "$1" "$line"
    done
}

# Runs FUNCTION HOST for each different host at once. Fails if any of them does.
for_each_host() {
    local host job started=() status=0
    while read -r host; do
        ({ "$1" "$host" </dev/null | label "$host"; } 2>&1 >&3 | label "$host" >&2) 3>&1 &
        started+=($!)
    done < <(slaves | sort -u)
    for job in "${started[@]}"; do
        wait "$job" || status=1
    done
    return $status
}
