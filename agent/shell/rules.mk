# Lets the tree build before the counting core is in it. Delete this file with the commit that adds profiler_load.
STATIC_LIBS += -Wl,--unresolved-symbols=ignore-all
