#!/bin/bash
# Starts the JobTracker here, and a TaskTracker for each line of the slaves file. Returns once they
# have all joined. Daemons that are running already are left as they are.
set -euo pipefail
# shellcheck source=scripts/cluster-setup.sh
source "$(dirname "$(realpath "$0")")/cluster-setup.sh"
(($# == 0)) || die "usage: ${0##*/} [--config DIR]"

refuse_unreachable_jobtracker() {
    local address remote
    address=$("$TAGMILL" getconf mapred.job.tracker)
    remote=$(slaves | sed '/^localhost$/d' | paste -sd ' ')
    [[ -n $remote && $address =~ ^[[:space:]]*(localhost:|127\.|0\.0\.0\.0:|\[::1?\]) ]] || return 0
    die "the slaves ($remote) cannot reach a JobTracker on loopback ($address):" \
        "set mapred.job.tracker to a name of this host that they know"
}

# send HOST FILE PATH MODE. A file that is the same there, as on a shared disk, is not touched.
send() {
    # shellcheck disable=SC2016 # expanded on that host
    on "$1" sh -ec 'copy=$(mktemp); trap "rm -f \"\$copy\"" EXIT; cat >"$copy"
        cmp -s "$copy" "$1" || { install -D -m "$2" "$copy" "$1.$$" && mv "$1.$$" "$1"; }' \
        send "$3" "$4" <"$2"
}

send_configuration() {
    local file key
    for file in "$TAGMILL_CONF_DIR"/*; do
        [[ ! -f $file ]] || send "$1" "$file" "$file" "$(stat -Lc %a "$file")" || return
    done
    key=$(on "$1" "$TAGMILL" getconf tagmill.secret.file) &&
        send "$1" "$("$TAGMILL" getconf tagmill.secret.file)" "$key" 600
}

# ensure HOST DAEMON NUMBER: starts it unless it runs, and sets `name` and `pages`.
ensure() {
    local control=(on "$1" "$scripts/tagmill-daemon.sh") line
    if line=$("${control[@]}" status "$2" "$3" 2>/dev/null); then
        echo "${line%%: *}"
    else
        "${control[@]}" start "$2" "$3" && line=$("${control[@]}" status "$2" "$3") || return
    fi
    read -r name pages <<<"${line#*: }"
}

await_join() {
    local deadline=$((SECONDS + ${TAGMILL_JOIN_TIMEOUT:-15})) joined
    until joined=$("$TAGMILL" job -list-active-trackers) && grep -qxF -- "$name" <<<"$joined"; do
        ((SECONDS <= deadline)) || return 1
        sleep 0.05
    done
}

start_trackers() {
    local number count label=$1.
    [[ $1 != localhost ]] || label= # other names may lead to one machine
    if [[ $1 != localhost ]] && ! send_configuration "$1"; then
        die "could not copy the configuration and the key; tagmill must be at $TAGMILL there too"
    fi
    count=$(slaves | grep -cxF -- "$1")
    for ((number = 1; number <= count; number++)); do
        ensure "$1" tasktracker "$label$number" || return
        if ! await_join; then
            on "$1" "$scripts/tagmill-daemon.sh" log tasktracker "$label$number" >&2
            die "$name has not joined the JobTracker"
        fi
    done
}

refuse_unreachable_jobtracker
ensure localhost jobtracker 1 || die "the JobTracker is not up"
"$TAGMILL" job -list >/dev/null || die "the JobTracker does not answer"
for_each_host start_trackers || die "not every TaskTracker is up; scripts/stop-all.sh stops the rest"
echo "the cluster is up: $pages"
