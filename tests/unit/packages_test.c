#include "runtime/base/packages.h"
#include "runtime/options/app_guess.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct class_name name_of(const char *text) {
    return (struct class_name){text, strlen(text)};
}

static void reads_a_list_as_people_type_it(void **state) {
    (void)state;
    struct packages packages = {0};
    struct problem problem;
    assert_true(packages_add(&packages, " com.acme.*, org/mine/ ,,net.shop.**,AUTO\r\n", &problem));
    assert_true(packages.automatic);
    assert_int_equal(packages.count, 3);
    assert_string_equal(packages.items[0], "com.acme");
    assert_string_equal(packages.items[1], "org.mine");
    assert_string_equal(packages.items[2], "net.shop");
    static const char *const refused[] = {"*", "com\\.acme", "com..acme", "com.*.shop", ".acme", "com.acme;org.mine"};
    for (size_t i = 0; i < sizeof refused / sizeof refused[0]; i++) {
        assert_false(packages_add(&packages, refused[i], &problem));
        assert_non_null(strstr(problem.text, refused[i]));
    }
    packages_free(&packages);
}

static void holds_whole_names_only(void **state) {
    (void)state;
    static const struct {
        const char *method;
        bool held;
    } methods[] = {
        {"com.acme.Shop.buy", true},
        {"com.acme.cart.Cart$Line.<init>(java.lang.String)", true},
        {"com.acmeplus.Shop.buy", false},
        {"org.com.acme.Shop.buy", false},
        {"org.mine.Tool.run", true},
        {"org.mine.Tool$1.run", true},
        {"org.mine.Toolbox.run", false},
        {"Main.work", true},
        {"Main.work(java.lang.String)", true},
        {"<library org.h2>", false},
        {"<unknown>", false},
        {"com.acme.Shop$$SpringCGLIB$$0.buy", false},
        {"com.acme.$Proxy.buy", false},
        {"com.acme.Shop$Proxy.buy", true},
    };
    struct packages packages = {0};
    struct problem problem;
    assert_true(packages_add(&packages, "com.acme,org.mine.Tool,default", &problem));
    for (size_t i = 0; i < sizeof methods / sizeof methods[0]; i++)
        if (packages_hold_method(&packages, methods[i].method) != methods[i].held)
            fail_msg("%s", methods[i].method);
    assert_true(packages_hold_class(&packages, name_of("com/acme/Shop")));
    assert_true(packages_hold_class(&packages, name_of("Main$$Lambda/0x0800")));
    assert_false(packages_hold_class(&packages, (struct class_name){"com/acme/Shop", strlen("com/ac")}));
    packages_free(&packages);
}

static void labels_a_library_by_its_owner(void **state) {
    (void)state;
    static const char *const labels[][2] = {
        {"java.util.HashMap.resize", "<library JDK>"},
        {"com.sun.crypto.provider.AES.init", "<library JDK>"},
        {"org.h2.mvstore.Page.copy", "<library org.h2>"},
        {"org.apache.tomcat.util.buf.ByteChunk.allocate", "<library org.apache.tomcat>"},
        {"kotlin.collections.CollectionsKt.listOf", "<library kotlin>"},
        {"jakarta.servlet.http.Cookie.<init>", "<library jakarta.servlet>"},
        {"Main.work", "<library default>"},
    };
    for (size_t i = 0; i < sizeof labels / sizeof labels[0]; i++) {
        char label[PACKAGES_LABEL_SIZE];
        packages_label_library(labels[i][0], label);
        assert_string_equal(label, labels[i][1]);
        assert_true(packages_is_library_label(label));
    }
}

static void guesses_by_where_a_class_came_from(void **state) {
    (void)state;
    static const struct app_launch fat = {"com.acme.Main", "/app.jar", false};
    static const struct app_launch thin = {"com.acme.Main", "/app.jar", true};
    static const struct app_launch plain = {"MainKt", "/app.jar", false};
    static const struct app_launch hosted = {"org.apache.catalina.startup.Bootstrap", "/bootstrap.jar", true};
    static const struct app_launch keeper = {"org.apache.zookeeper.server.Main", "/lib/zookeeper-3.8.0.jar", true};
    static const struct app_launch shop = {"com.acme.shop.Main", "/shop-server-1.0.jar", true};
    static const struct app_launch sample = {"com.acme.Main", "/netty-sample.jar", true};
    static const struct {
        const struct app_launch *launch;
        const char *name, *source, *constants;
        enum app_reason reason;
    } classes[] = {
        {&fat, "net/other/Parser", "/app.jar", "", APP_NOT_CHOSEN},
        {&thin, "org/mine/Tool", "/app.jar", "", APP_MAIN_JAR},
        {&thin, "org/mine/Tool", "/lib/tool.jar", "", APP_NOT_CHOSEN},
        {&keeper, "org/apache/jute/Record", "/lib/zookeeper-jute-3.8.0.jar", "", APP_SISTER_JAR},
        {&keeper, "org/apache/jute/Record", "/lib/zookeeper-3.8.0.jar", "", APP_MAIN_JAR},
        {&keeper, "org/apache/commons/cli/Option", "/lib/commons-cli.jar", "", APP_NOT_CHOSEN},
        {&keeper, "io/netty/Packed", "/lib/zookeeper-jute-3.8.0.jar", "", APP_NOT_CHOSEN},
        {&shop, "org/mine/Tool", "/shop-core_2.13-1.0.jar", "", APP_SISTER_JAR},
        {&shop, "net/other/Parser", "/shopify-api.jar", "", APP_NOT_CHOSEN},
        {&sample, "net/other/Codec", "/netty-extras.jar", "", APP_NOT_CHOSEN},
        {&plain, "shop/Cart", "/app.jar", "", APP_MAIN_JAR},
        {&plain, "kotlin/Pair", "/app.jar", "", APP_NOT_CHOSEN},
        {&fat, "org/mine/Tool", "file:/app.jar!/BOOT-INF/classes!/", "", APP_BOOT_JAR},
        {&fat, "org/mine/Tool", "/app.jar/!BOOT-INF/classes/!/", "", APP_BOOT_JAR},
        {&fat, "net/other/Parser", "file:/app.jar!/BOOT-INF/lib/other.jar!/", "", APP_NOT_CHOSEN},
        {&fat, "org/h2/Driver", "/unpacked/", "", APP_NOT_CHOSEN},
        {&hosted, "org/mine/Tool", "file:/shop.war*/WEB-INF/classes/", "", APP_WEB_APPLICATION},
        {&hosted, "org/apache/catalina/Patched", "/shop/WEB-INF/classes/", "", APP_NOT_CHOSEN},
        {&hosted, "org/apache/jsp/index_jsp", "/work/shop/", "", APP_FOLDER},
        {&hosted, "org/springframework/samples/Vet", "/vets/target/classes/", "", APP_BUILD_FOLDER},
        {&hosted, "org/mine/Tool", "/shop/WEB-INF/lib/tool.jar", "", APP_NOT_CHOSEN},
        {&hosted, "org/mine/Shop", "/lib/shop.jar", "\x20jakarta/servlet/http/HttpServlet", APP_ENTRY_POINT},
        {&hosted, "net/other/Util", "/lib/util.jar", "\x27jakarta/servlet/http/HttpServletRequest", APP_NOT_CHOSEN},
        {&hosted, "org/mine/ToolTest", "/tests.jar", "Lorg/junit/Test;", APP_ENTRY_POINT},
        {&hosted, "Report", "/scripts/report.groovy", "", APP_SCRIPT},
        {&hosted, "org/mine/Tool", NULL, "", APP_NOT_CHOSEN},
    };
    for (size_t i = 0; i < sizeof classes / sizeof classes[0]; i++) {
        struct app_candidate candidate = {name_of(classes[i].name), classes[i].source, name_of(classes[i].constants)};
        if (app_guess(classes[i].launch, &candidate) != classes[i].reason)
            fail_msg("%s from %s", classes[i].name, classes[i].source ? classes[i].source : "nowhere");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_list_as_people_type_it),
        cmocka_unit_test(holds_whole_names_only),
        cmocka_unit_test(labels_a_library_by_its_owner),
        cmocka_unit_test(guesses_by_where_a_class_came_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
