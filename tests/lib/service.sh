# shellcheck shell=bash disable=SC2034
# Runs fixtures/service, a WAR with Jackson and H2, in Tomcat on loopback. It needs JDK 17. Source this after lib.sh.
# A request is one call of com.acme.shop.Shop.doGet. The JVM's arguments -Dshop.fixed=true and -Dshop.leak=true
# take the planted waste away and add a leak.
source "$ROOT/tests/tomcat.sh"

SERVICE_OPERATION=com.acme.shop.Shop.doGet

# service_install: puts the WAR where the Tomcat of the current folder will find it.
service_install() {
    local jars=(/usr/share/java/{h2,jackson-core,jackson-databind,jackson-annotations}.jar) classes
    classes=$(fixture_classes service 17 -cp "$(printf '%s:' "${jars[@]}")$TOMCAT_HOME/lib/servlet-api.jar")
    mkdir -p war/WEB-INF/lib tomcat/webapps
    cp -rT "$classes" war/WEB-INF/classes
    cp "$FIXTURES/service/web.xml" war/WEB-INF
    cp "${jars[@]}" war/WEB-INF/lib
    rm -rf tomcat/webapps/acme{,.war}
    (cd war && zip -q -r -0 ../tomcat/webapps/acme.war WEB-INF)
}

# service_start JDK [JVM_ARGUMENT...]: returns once it answers. Sets TOMCAT_PID and SERVICE_URL.
# Stop it with tomcat_stop.
service_start() {
    service_start_command "$(java_of "$1")" "${@:2}"
}

# service_start_command COMMAND...: the same for any command that ends in `java` and its arguments.
service_start_command() {
    service_install
    tomcat_launch "$@"
    SERVICE_URL=$TOMCAT_ROOT/acme/order
}

# service_get [COUNT]: prints the answers to COUNT requests on one connection, a line each, and fails if any is lost.
service_get() {
    curl --silent --show-error --fail --fail-early --noproxy '*' --max-time 60 "$SERVICE_URL?[1-${1:-1}]"
}

# service_load_start: sends requests in the background until service_load_stop, which fails if any was lost.
service_load_start() {
    rm -f service.stop service.answers
    until [[ -e service.stop ]]; do service_get 100; done >service.answers &
    service_load_job=$!
    wait_until test -s service.answers
}

service_load_stop() {
    touch service.stop
    wait "$service_load_job" || fail "a request was lost"
    SERVICE_REQUESTS=$(wc -l <service.answers)
}

# service_planted: a line for each piece of planted waste, as `com.acme.shop.CLASS LINE KIND`.
service_planted() {
    (cd "$FIXTURES/service" && grep -rn '// planted: ' --include '*.java' com) |
        sed -E 's|\.java:([0-9]+):.*// planted: | \1 |; s|/|.|g' | sort
}
