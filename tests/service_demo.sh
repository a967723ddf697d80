#!/usr/bin/env bash
# Runs the service of the tutorial under a steady load, until Ctrl-C. FIXED=1 runs it with its waste fixed.
source "$(dirname "$0")/lib.sh"
source "$ROOT/tests/lib/service.sh"

fixed=false
[[ -z ${FIXED:-} ]] || fixed=true
service_start 17 "-Dshop.fixed=$fixed"
echo "Process $TOMCAT_PID is answering requests for $SERVICE_URL?1. Ctrl-C ends it."
while service_get 1000 >/dev/null; do :; done
