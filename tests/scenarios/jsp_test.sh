#!/usr/bin/env bash
# A JSP's objects are charged to the lines of the page, and not to those of the Java that Tomcat makes of it.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/tomcat.sh"
source "$ROOT/tests/lib/lines.sh"

# The first page is loaded before the agent, which must then find its map on disk. The second has the same name, in
# another application, and starts two lines lower.
pages_have_their_own_lines() {
    local application method=org.apache.jsp.basket_jsp._jspService own library
    for application in early late; do
        mkdir -p "tomcat/webapps/$application/WEB-INF/lib"
        cp "$FIXTURES"/pages/*.jsp* "tomcat/webapps/$application"
        cp "$FIXTURES/pages/web.xml" "tomcat/webapps/$application/WEB-INF"
    done
    sed -i '1i\\n' tomcat/webapps/late/basket.jsp
    TOMCAT_MORE_JARS=/usr/share/java/eclipse-jdt-core.jar tomcat_launch "$(java_of "$1")" -XX:TieredStopAtLevel=1
    TOMCAT_URL=$TOMCAT_ROOT/early/basket.jsp tomcat_get
    "$JTALLY" attach "$TOMCAT_PID" file=:data=profile.json:app=auto:stacks=64
    TOMCAT_URL=$TOMCAT_ROOT/early/basket.jsp tomcat_get 300 >/dev/null
    TOMCAT_URL=$TOMCAT_ROOT/late/basket.jsp tomcat_get 200 >/dev/null
    tomcat_stop
    own=$(marked_line pages/basket.jsp own) library=$(marked_line pages/basket.jsp library)
    assert_equal org.apache.jsp "$(jq -r .run.app profile.json)"
    assert_charged 300 java.util.TreeMap "$method:$own"
    assert_charged 300 "java.util.TreeMap\$Entry" "$method:$library"
    assert_charged 200 "java.util.TreeMap\$Entry" "$method:$((library + 2))"
    assert_charged 500 java.util.BitSet "$method:0"
    assert_between "$library" 8 "$(jq --arg method "$method" '[.frames[] | select(.method == $method) | .line] | max' \
        profile.json)" "the last line in a sampled stack"
}

for jdk in $(jdks 17 | head -n 1); do run_test pages_have_their_own_lines "$jdk"; done
