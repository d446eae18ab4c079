# shellcheck shell=bash
# Read by the scripts that start and stop the daemons.

# Where logs and pid files go. By default both lie under hadoop.tmp.dir.
# export TAGMILL_LOG_DIR=/var/log/tagmill
# export TAGMILL_PID_DIR=/run/tagmill
