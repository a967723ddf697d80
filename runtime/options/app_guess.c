#include "runtime/options/app_guess.h"

#include <ctype.h>
#include <string.h>

// clang-format off
// Programs that exist to run other people's code.
static const char *const launchers[] = {
    "org.apache.catalina", "org.apache.tomcat", "org.eclipse.jetty", "org.jboss", "org.wildfly", "io.quarkus",
    "io.vertx", "io.ktor", "com.sun.enterprise", "fish.payara", "com.ibm.ws", "weblogic", "play.core",
    "org.springframework.boot", "com.simontuffs.onejar", "org.apache.felix", "org.apache.karaf", "org.eclipse.equinox",
    "org.apache.spark", "org.apache.flink", "org.apache.hadoop",
    "junit", "org.junit", "org.testng", "org.scalatest", "org.openjdk.jmh", "org.apache.maven", "org.codehaus.plexus",
    "org.gradle", "worker.org.gradle", "org.apache.tools.ant", "com.google.testing", "com.intellij",
    "org.eclipse.jdt.internal", "sbt", "xsbt",
    "kotlin", "org.jetbrains.kotlin", "scala", "dotty", "groovy", "org.codehaus.groovy", "org.apache.groovy", "clojure",
    "com.sun.tools.javac.launcher", NULL};

// Libraries that are often unpacked beside an application's classes, or that have servlets and tests of their own.
static const char *const common_libraries[] = {
    "javax", "jakarta", "com.sun", "kotlinx", "org.jetbrains", "org.intellij",
    "groovyjarjarantlr", "groovyjarjarantlr4", "groovyjarjarasm", "groovyjarjarpicocli",
    "akka", "cats", "zio", "reactor", "io.reactivex", "org.reactivestreams",
    "org.springframework", "org.hibernate", "org.glassfish", "io.micronaut", "io.micrometer", "io.netty", "io.grpc",
    "io.undertow", "io.opentelemetry", "io.prometheus", "com.fasterxml", "tools.jackson", "com.google", "com.zaxxer",
    "org.slf4j", "ch.qos", "org.apache", "org.eclipse", "org.codehaus", "org.h2", "org.hsqldb", "org.postgresql",
    "org.sqlite", "com.mysql", "org.mariadb", "oracle", "org.mozilla", "org.yaml", "org.json", "org.joda", "org.antlr",
    "antlr", "okhttp3", "okio", "retrofit2", "feign", "picocli", "lombok", "javassist", "net.bytebuddy", "net.sf.cglib",
    "org.objectweb", "org.objenesis", "org.aspectj", "org.aopalliance", "org.mockito", "org.hamcrest", "org.assertj",
    "org.opentest4j", "org.spockframework", "spock", "org.jacoco", "org.bouncycastle", "io.swagger", "org.springdoc",
    "it.unimi", "gnu.trove", "jtally", NULL};

// A class that mentions one of these is a test or answers requests. A constant starts with its length, so with that a
// name matches only whole.
static const char *const entry_marks[] = {
    "Lorg/junit/Test;", "Lorg/junit/jupiter/api/Test;", "Lorg/junit/jupiter/params/ParameterizedTest;",
    "junit/framework/TestCase", "Lorg/testng/annotations/Test;", "Lorg/openjdk/jmh/annotations/Benchmark;",
    "\x1ejavax/servlet/http/HttpServlet", "\x20jakarta/servlet/http/HttpServlet", "/ws/rs/Path;",
    "Lorg/springframework/stereotype/", "Lorg/springframework/web/bind/annotation/RestController;",
    "Lorg/springframework/boot/autoconfigure/SpringBootApplication;", NULL};
// clang-format on

static bool is_listed(const char *const *items, struct class_name name) {
    while (*items && !packages_item_holds(*items, name))
        items++;
    return *items != NULL;
}

static bool mentions_any(struct class_name text, const char *const *marks) {
    while (*marks && !(text.length && memmem(text.text, text.length, *marks, strlen(*marks))))
        marks++;
    return *marks != NULL;
}

static struct class_name name_of(const char *text) {
    return (struct class_name){text, strlen(text)};
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool app_guess_is_shaded(struct class_name name) {
    static const char *const marks[] = {"/shaded/", "/shade/", "/shadow/", "/repackaged/", "/relocated/", NULL};
    return mentions_any(name, marks);
}

bool app_guess_is_own_main(const char *main_class) {
    return main_class && *main_class && !is_listed(launchers, name_of(main_class));
}

static bool is_known_library(struct class_name name) {
    return (is_listed(launchers, name) || is_listed(common_libraries, name)) &&
           !packages_item_holds("org.apache.jsp", name);
}

bool app_guess_needs_constants(const struct app_launch *launch, struct class_name name) {
    return !app_guess_is_own_main(launch->main_class) && !is_known_library(name);
}

// These places hold nothing but what the project itself compiled, whatever its packages are called.
static enum app_reason judge_own_place(const char *source) {
    static const char *const build_folders[] = {"/target/classes/", "/target/test-classes/", "/build/classes/", NULL};
    if (strstr(source, "WEB-INF/classes"))
        return APP_WEB_APPLICATION;
    if (strstr(source, "BOOT-INF/classes"))
        return APP_BOOT_JAR;
    return ends_with(source, "/") && mentions_any(name_of(source), build_folders) ? APP_BUILD_FOLDER : APP_NOT_CHOSEN;
}

// The name of a jar without its folder and version: `zookeeper-jute` of `lib/zookeeper-jute-3.8.0.jar`.
static struct class_name artifact_of(const char *source) {
    const char *slash = strrchr(source, '/'), *start = slash ? slash + 1 : source;
    const char *end = ends_with(start, ".jar") ? start + strlen(start) - strlen(".jar") : start, *at = start;
    while (at < end && !(strchr("-_", *at) && isdigit((unsigned char)at[1])))
        at++;
    return (struct class_name){start, (size_t)(at - start)};
}

static bool starts_with_words(struct class_name name, struct class_name words) {
    return words.length && name.length >= words.length && memcmp(name.text, words.text, words.length) == 0 &&
           (name.length == words.length || name.text[words.length] == '-');
}

static bool has_package_part(const char *class_name, struct class_name part) {
    for (const char *dot; (dot = strchr(class_name, '.')); class_name = dot + 1)
        if ((size_t)(dot - class_name) == part.length && memcmp(class_name, part.text, part.length) == 0)
            return true;
    return false;
}

// A project's jars start with its name. That is the main jar's whole name, or its first word if the main class's
// package has that too: `shop` of shop-server.jar for com.acme.shop.Main.
static bool is_sister_jar(const struct app_launch *launch, const char *source) {
    struct class_name project = artifact_of(launch->main_source);
    const char *dash = memchr(project.text, '-', project.length);
    struct class_name first_word = {project.text, dash ? (size_t)(dash - project.text) : project.length};
    return starts_with_words(artifact_of(source),
                             has_package_part(launch->main_class, first_word) ? first_word : project);
}

enum app_reason app_guess_jar(const struct app_launch *launch, const char *source) {
    if (!launch->main_source || !app_guess_is_own_main(launch->main_class))
        return APP_NOT_CHOSEN;
    if (strcmp(source, launch->main_source) != 0)
        return is_sister_jar(launch, source) ? APP_SISTER_JAR : APP_NOT_CHOSEN;
    // A jar that packs its libraries holds other people's packages too, which a domain of its own sets apart.
    return launch->has_library_jars || !packages_has_domain(name_of(launch->main_class)) ? APP_MAIN_JAR
                                                                                         : APP_NOT_CHOSEN;
}

static enum app_reason judge_place(const struct app_launch *launch, const char *source) {
    if (ends_with(source, "/") && !ends_with(source, "!/") && !ends_with(source, ".jar/"))
        return APP_FOLDER;
    if (ends_with(source, ".java") || ends_with(source, ".groovy") || strncmp(source, "/groovy/s", 9) == 0)
        return APP_SCRIPT;
    return app_guess_jar(launch, source);
}

// All of org.apache counts as library code, but an Apache project's own jars have more than one package of it.
static bool shares_domain_with_main(const struct app_launch *launch, struct class_name name) {
    for (const char *const *domain = common_libraries; launch->main_class && *domain; domain++)
        if (packages_item_holds(*domain, name) && packages_item_holds(*domain, name_of(launch->main_class)))
            return !is_listed(launchers, name);
    return false;
}

enum app_reason app_guess(const struct app_launch *launch, const struct app_candidate *candidate) {
    struct class_name name = candidate->name;
    if (packages_is_generated(name) || app_guess_is_shaded(name))
        return APP_NOT_CHOSEN;
    enum app_reason reason = candidate->source ? judge_own_place(candidate->source) : APP_NOT_CHOSEN;
    // An application may patch one class of its server, and that does not make the server its own.
    if (reason && !is_listed(launchers, name))
        return reason;
    if (is_known_library(name))
        return candidate->source && shares_domain_with_main(launch, name) ? app_guess_jar(launch, candidate->source)
                                                                          : APP_NOT_CHOSEN;
    reason = candidate->source ? judge_place(launch, candidate->source) : APP_NOT_CHOSEN;
    if (!reason && !app_guess_is_own_main(launch->main_class) && mentions_any(candidate->constants, entry_marks))
        return APP_ENTRY_POINT;
    return reason;
}

const char *app_guess_explain(enum app_reason reason) {
    static const char *const explanations[] = {
        [APP_NOT_CHOSEN] = "",
        [APP_NAMED] = "the option names",
        [APP_MAIN_CLASS] = "has the main class",
        [APP_MAIN_JAR] = "is in the main class's jar",
        [APP_SISTER_JAR] = "is in a jar of the same project",
        [APP_WEB_APPLICATION] = "is in WEB-INF/classes",
        [APP_BOOT_JAR] = "is in BOOT-INF/classes",
        [APP_BUILD_FOLDER] = "is in a build's output folder",
        [APP_FOLDER] = "is in a folder and not in a jar",
        [APP_SCRIPT] = "is compiled from a script",
        [APP_ENTRY_POINT] = "has tests or request handlers",
    };
    return explanations[reason];
}
