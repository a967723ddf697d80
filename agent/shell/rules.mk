#Lets the tree build before the counting core is in it.Delete this file with the commit that adds profiler_load.
$(BUILD) / libjtally.so : LDFLAGS += -Wl, --warn - unresolved - symbols
