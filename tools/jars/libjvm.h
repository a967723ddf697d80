// Finds the user's JVM as a library.
#ifndef JTALLY_TOOLS_JARS_LIBJVM_H
#define JTALLY_TOOLS_JARS_LIBJVM_H

// The path of the libjvm.so that belongs to a java command or a JVM's home, to be freed; or NULL. With no `java`, it
// looks on PATH and then in JAVA_HOME.
char *libjvm_find(const char *java);

#endif
