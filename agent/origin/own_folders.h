// The folders of classes that `app=auto` knows of. It looks in them for a package before it calls that library code, so
// the answer does not depend on which class was loaded first. Nothing here runs Java code.
#ifndef JTALLY_AGENT_ORIGIN_OWN_FOLDERS_H
#define JTALLY_AGENT_ORIGIN_OWN_FOLDERS_H

#include "runtime/options/app_guess.h"

#include <jni.h>

void own_folders_reset(void);

// Adds a path if it is a folder.
void own_folders_add(const char *path);

// Adds the folders that go with a class's source: that itself, the WEB-INF/classes beside it, and its loader's others.
void own_folders_see_source(JNIEnv *jni, const char *source, jobject loader);

// Why the owner of this name is the application's, if one of the folders has a class of it that is.
enum app_reason own_folders_judge(const struct app_launch *launch, struct class_name name);

#endif
