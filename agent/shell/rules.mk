# Lets the tree build before the counting core is in it. Delete this file with the commit that adds profiler_load.
$(BUILD)/libjtally.so: STATIC_LIBS += -Wl,--unresolved-symbols=ignore-all
ifeq ($(wildcard runtime/profile*.c runtime/profile/*.c),)
$(BUILD)/jtally: STATIC_LIBS += -Wl,--defsym,profile_parse=main
endif
