#!/bin/bash
# Stops the JobTracker here, and the TaskTrackers on the hosts of the slaves file.
set -euo pipefail
# shellcheck source=scripts/cluster-setup.sh
source "$(dirname "$(realpath "$0")")/cluster-setup.sh"
(($# == 0)) || die "usage: ${0##*/} [--config DIR]"

# shellcheck disable=SC2317 # called by name
stop_trackers() {
    on "$1" "$scripts/tagmill-daemon.sh" stop tasktracker
}

status=0
"$scripts/tagmill-daemon.sh" stop jobtracker || status=1
for_each_host stop_trackers || status=1
exit $status
