#!/bin/sh
# Prints the position as LATITUDE,LONGITUDE. Needs jq and OpenBSD's nc.
set -eu

echo '{"op":"getLocation"}' |
    nc -NU "${LOCATIOND_SOCKET:-/run/locationd/locationd.sock}" |
    jq --exit-status --raw-output --slurp '
        .[] | if .type == "reply" then .location | "\(.latitude),\(.longitude)"
              elif .type == "error" then .message + "\n" | halt_error(1)
              else empty end'
