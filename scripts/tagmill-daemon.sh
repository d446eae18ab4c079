#!/bin/bash
# Starts a daemon in the background on this host, stops or drains it, says whether it runs, or
# shows the end of its log.
set -euo pipefail
# shellcheck source=scripts/cluster-setup.sh
source "$(dirname "$(realpath "$0")")/cluster-setup.sh"

usage() {
    cat >&2 <<END
usage: ${0##*/} [--config DIR] start|stop|status|log jobtracker|tasktracker [[LABEL.]NUMBER]
       ${0##*/} [--config DIR] drain tasktracker [[LABEL.]NUMBER]
The last word tells the TaskTrackers of one host apart; from NUMBER 2 up, their pages take a free
port. Without it, stop and drain mean them all.
END
    exit 2
}

forms='^((start|stop|status|log) (job|task)|drain task)tracker$'
[[ "${1-} ${2-}" =~ $forms && $# -le 3 ]] || usage
action=$1 daemon=$2 number=${3-}
[[ $number =~ ^(([^/[:space:]]+\.)?[1-9][0-9]*)?$ ]] || usage

state=$("$TAGMILL" getconf hadoop.tmp.dir)
TAGMILL_LOG_DIR=$(realpath -m "${TAGMILL_LOG_DIR:-$state/logs}")
export TAGMILL_LOG_DIR
# Hosts may share a home directory.
pid_dir=$(realpath -m "${TAGMILL_PID_DIR:-$state/pids/$HOSTNAME}")
prefix=tagmill-$(id -un 2>/dev/null || true)

# Sets the variables that the functions below work on.
choose() {
    name=$1
    pid_file=$pid_dir/$prefix-$name.pid
    ready_file=$pid_dir/$prefix-$name.ready
    log=$TAGMILL_LOG_DIR/$prefix-$name-$HOSTNAME.log
    marker=tagmill.daemon.ready.file=$ready_file
    pid=$(cat "$pid_file" 2>/dev/null || true)
}

# The number in a stale pid file may be a stranger's by now. Only our daemon has our marker.
is_running() {
    [[ $pid =~ ^[0-9]+$ ]] && grep -qszxF -- "$marker" "/proc/$pid/cmdline"
}

is_gone() {
    ! is_running
}

is_ready_or_dead() {
    [[ -s $ready_file ]] || ! kill -0 "$pid" 2>/dev/null
}

# within SECONDS COMMAND: waits for the command to succeed.
within() {
    local deadline=$((SECONDS + $1))
    until "$2"; do
        ((SECONDS <= deadline)) || return 1
        sleep 0.02
    done
}

rotate_log() {
    [[ -n $(find "$log" -size +16M 2>/dev/null) ]] || return 0
    [[ ! -f $log.1 ]] || mv "$log.1" "$log.2"
    mv "$log" "$log.1"
}

start() {
    local options=(-D "$marker") address logged
    if is_running; then
        echo "$name running as process $pid. Stop it first."
        exit 1
    fi
    if [[ -n $number && ${number##*.} != 1 ]]; then
        address=$("$TAGMILL" getconf mapred.task.tracker.http.address)
        options+=(-D "mapred.task.tracker.http.address=${address%:*}:0")
    fi
    mkdir -p "$TAGMILL_LOG_DIR" "$pid_dir"
    rm -f "$ready_file"
    echo "starting $name, logging to $log"
    rotate_log
    touch "$log"
    logged=$(stat -c %s "$log")
    setsid "$TAGMILL" "$daemon" "${options[@]}" >>"$log" 2>&1 </dev/null 3>&- &
    pid=$!
    echo "$pid" >"$pid_file"
    if ! within 30 is_ready_or_dead || [[ ! -s $ready_file ]]; then
        tail -c "+$((logged + 1))" "$log" >&2
        is_running || rm -f "$pid_file"
        die "$name did not start"
    fi
}

stop() {
    if is_running; then
        echo "stopping $name"
        kill "$pid" || is_gone
        within "${TAGMILL_STOP_TIMEOUT:-5}" is_gone || kill -KILL "$pid" || is_gone
        within 30 is_gone || die "$name, process $pid, does not end"
    else
        echo "no $name to stop"
    fi
    rm -f "$pid_file" "$ready_file"
}

drain() {
    if is_running; then
        echo "draining $name"
        kill -USR1 "$pid" || is_gone
    else
        echo "no $name to drain"
    fi
}

await_end() {
    until is_gone; do sleep 0.1; done
    rm -f "$pid_file" "$ready_file"
}

status() {
    is_running || die "$name is not running"
    echo "$name running as process $pid: $(paste -sd ' ' "$ready_file")"
}

log() {
    tail "$log"
}

for_every_instance() {
    local file files
    shopt -s nullglob
    files=("$pid_dir/$prefix-$daemon"*.pid)
    ((${#files[@]})) || [[ $1 != "$action" ]] || echo "no $daemon to $action"
    for file in "${files[@]}"; do
        file=${file##*/"$prefix"-}
        choose "${file%.pid}"
        "$1"
    done
}

if [[ ${number:-1} == 1 ]]; then choose "$daemon"; else choose "$daemon-$number"; fi
case $action:$number in
stop:) for_every_instance stop ;;
drain:) for_every_instance drain; for_every_instance await_end ;;
drain:*) drain; await_end ;;
*) "$action" ;;
esac
