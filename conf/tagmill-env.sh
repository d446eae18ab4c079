# shellcheck shell=bash
# Read by the scripts that start and stop the daemons.

# Where logs and pid files go. By default both lie under hadoop.tmp.dir.
# export TAGMILL_LOG_DIR=/var/log/tagmill
# export TAGMILL_PID_DIR=/run/tagmill

# Options for ssh; the seconds that a daemon gets to stop, and a TaskTracker to join.
# export TAGMILL_SSH_OPTS="-p 2222"
# export TAGMILL_STOP_TIMEOUT=5
# export TAGMILL_JOIN_TIMEOUT=15
