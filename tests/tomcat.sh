# shellcheck shell=bash disable=SC2034
# Runs Debian's Tomcat 10 (JDK 11 and later) on loopback, in the current folder. Source it after lib.sh.
# A GET of $TOMCAT_URL makes 100 of ShopServlet$Item in ShopServlet.doGet, and answers "total 5050 deployment N".

TOMCAT_HOME=${TOMCAT_HOME:-/usr/share/tomcat10}

# tomcat_start JDK [JVM_ARGUMENT...]: returns once it listens. Sets TOMCAT_PID and TOMCAT_URL, and logs to tomcat.log.
tomcat_start() {
    local application=tomcat/webapps/shop/WEB-INF classes
    classes=$(fixture_classes hosts/tomcat any -cp "$TOMCAT_HOME/lib/servlet-api.jar")
    mkdir -p "$application"
    cp "$FIXTURES/hosts/tomcat/web.xml" "$application"
    cp -rT "$classes" "$application/classes"
    tomcat_launch "$(java_of "$1")" "${@:2}"
    TOMCAT_URL=$TOMCAT_ROOT/shop/basket
}

# tomcat_launch COMMAND...: serves tomcat/webapps. The command ends in `java` and its arguments. Sets TOMCAT_PID and
# TOMCAT_ROOT. TOMCAT_MORE_JARS adds to the libraries of the server.
tomcat_launch() {
    mkdir -p tomcat/conf
    cp "$FIXTURES"/hosts/tomcat/{server,context}.xml tomcat/conf
    echo "common.loader=\"$TOMCAT_HOME/lib/*.jar\",${TOMCAT_MORE_JARS:-}" >tomcat/conf/catalina.properties
    : >tomcat.log
    "$@" -cp "$TOMCAT_HOME/bin/bootstrap.jar:$TOMCAT_HOME/bin/tomcat-juli.jar" \
        "-Dcatalina.home=$TOMCAT_HOME" "-Dcatalina.base=$PWD/tomcat" -Duser.language=en \
        org.apache.catalina.startup.Bootstrap start >tomcat.log 2>&1 &
    TOMCAT_PID=$!
    tomcat_await 'Server startup in' 1
    TOMCAT_ROOT=http://127.0.0.1:$(sed -En 's/.*Starting ProtocolHandler.*-([0-9]+)"\]/\1/p' tomcat.log)
}

tomcat_logged_or_ended() {
    (($(grep -c "$1" tomcat.log) >= $2)) || ! kill -0 "$TOMCAT_PID"
}

# tomcat_await PATTERN COUNT: waits until so many lines of the log match.
tomcat_await() {
    WAIT_SECONDS=${WAIT_SECONDS:-300} wait_until tomcat_logged_or_ended "$@"
    kill -0 "$TOMCAT_PID" || fail "Tomcat ended:"$'\n'"$(tail -n 30 tomcat.log)"
}

# tomcat_get [COUNT]: prints the answers to COUNT requests on one connection, and fails if any is lost.
tomcat_get() {
    curl --silent --show-error --fail --fail-early --noproxy '*' --max-time 60 "$TOMCAT_URL?[1-${1:-1}]"
}

# tomcat_redeploy: has Tomcat load the application again, in a new class loader.
tomcat_redeploy() {
    local reloaded='Reloading Context.*is completed' count
    count=$(grep -c "$reloaded" tomcat.log || true)
    # Tomcat ignores a change that is less than a second old.
    touch -d "@$((1000000000 + count))" tomcat/webapps/shop/WEB-INF/web.xml
    tomcat_await "$reloaded" $((count + 1))
}

# tomcat_stop: by SIGTERM, as its service does.
tomcat_stop() {
    local status=0
    kill "$TOMCAT_PID"
    wait "$TOMCAT_PID" || status=$?
    assert_equal 143 "$status" "Tomcat's exit status"
}
