#include "agent/origin/launch.h"

#include "agent/base/context.h"
#include "agent/jvm/java_calls.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOCAL_REFERENCES = 64
};

char *launch_manifest_value(JNIEnv *jni, jobject jar, const char *name) {
    jobject manifest = java_call(jni, jar, "getManifest", "()Ljava/util/jar/Manifest;");
    jobject attributes = java_call(jni, manifest, "getMainAttributes", "()Ljava/util/jar/Attributes;");
    jstring key = attributes ? java_string(jni, name) : NULL;
    return java_text(
        jni, java_call(jni, key ? attributes : NULL, "getValue", "(Ljava/lang/String;)Ljava/lang/String;", key));
}

static char *main_class_of_jar(JNIEnv *jni, jstring path, bool *has_library_jars) {
    // Spring Boot's and Eclipse's executable jars name their launcher as the main class, and the real one apart.
    static const char *const keys[] = {"Start-Class", "Rsrc-Main-Class", "Main-Class"};
    jobject jar = java_construct(jni, "java/util/jar/JarFile", path);
    char *class_path = launch_manifest_value(jni, jar, "Class-Path");
    *has_library_jars = class_path && strstr(class_path, ".jar");
    free(class_path);
    char *main_class = NULL;
    for (size_t i = 0; i < sizeof keys / sizeof keys[0] && !main_class; i++)
        main_class = launch_manifest_value(jni, jar, keys[i]);
    java_call(jni, jar, "close", "()V");
    return main_class;
}

static jobject unwrap(JNIEnv *jni, jobject optional) {
    return java_call(jni, optional, "orElse", "(Ljava/lang/Object;)Ljava/lang/Object;", NULL);
}

// For `java -m MODULE`, which names no class.
static char *main_class_of_module(JNIEnv *jni, jstring name) {
    jobject layer = java_call_static(jni, "java/lang/ModuleLayer", "boot", "()Ljava/lang/ModuleLayer;");
    jobject module = unwrap(jni, java_call(jni, layer, "findModule", "(Ljava/lang/String;)Ljava/util/Optional;", name));
    jobject descriptor = java_call(jni, module, "getDescriptor", "()Ljava/lang/module/ModuleDescriptor;");
    return java_text(jni, unwrap(jni, java_call(jni, descriptor, "mainClass", "()Ljava/util/Optional;")));
}

static char *find_main_class(JNIEnv *jni, const char *command, bool *has_library_jars) {
    jstring class_path_string = java_property(jni, "java.class.path");
    char *class_path = java_text(jni, class_path_string);
    size_t length = class_path ? strlen(class_path) : 0;
    // Under `java -jar`, the command starts with the jar, which is the whole class path and may hold spaces.
    bool runs_jar = length && strncmp(command, class_path, length) == 0 && strchr(" ", command[length]);
    const char *first_jar = length ? strstr(class_path, ".jar") : NULL;
    *has_library_jars = first_jar && strstr(first_jar + 1, ".jar");
    free(class_path);
    char *main_class = runs_jar ? main_class_of_jar(jni, class_path_string, has_library_jars) : NULL;
    if (main_class)
        return main_class;
    length = strcspn(command, " ");
    jstring module = java_property(jni, "jdk.module.main");
    const char *slash = memchr(command, '/', length);
    if (slash && (module || strncmp(command, "jdk.compiler/", strlen("jdk.compiler/")) == 0))
        return strndup(slash + 1, length - (size_t)(slash + 1 - command));
    if (module)
        return main_class_of_module(jni, module);
    return runs_jar && first_jar ? NULL : strndup(command, length);
}

char *launch_main_class(JNIEnv *jni, bool *has_library_jars) {
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        jvm_threw(jni);
        return NULL;
    }
    char *command = java_text(jni, java_property(jni, "sun.java.command"));
    char *main_class = command ? find_main_class(jni, command, has_library_jars) : NULL;
    free(command);
    (*jni)->PopLocalFrame(jni, NULL);
    if (main_class)
        main_class[strcspn(main_class, " \t")] = '\0';
    for (char *slash = main_class; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    return main_class;
}

char *launch_decode_path(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        bool is_escape = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to++ = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 2 : 0;
    }
    *to = '\0';
    return path;
}

char *launch_path_of(JNIEnv *jni, jobject url) {
    jstring file = java_field(jni, url, "file", "Ljava/lang/String;");
    char *path = java_text(jni, file);
    (*jni)->DeleteLocalRef(jni, file);
    return path;
}

char *launch_source_of(JNIEnv *jni, jobject domain) {
    jobject source = java_field(jni, domain, "codesource", "Ljava/security/CodeSource;");
    jobject url = java_field(jni, source, "location", "Ljava/net/URL;");
    char *path = launch_path_of(jni, url);
    (*jni)->DeleteLocalRef(jni, url);
    (*jni)->DeleteLocalRef(jni, source);
    return path;
}
