$(BUILD)/probe/compiled: $(wildcard runtime/probe/*.java) | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(JAVAC) -Werror -g:none -d $(@D) -h $(@D) $^
	@touch $@

# One line for each constant of JTallyLayout, from the header that javac has written.
$(BUILD)/probe/layout.inc: $(BUILD)/probe/compiled
	sed -n 's/^#define java_lang_JTallyLayout_\([A-Z0-9_]*\) \(.*\)/SAME_IN_C(\1, \2)/p' $(@D)/java_lang_JTallyLayout.h >$@
	@test -s $@

$(BUILD)/agent/instrument/probe_classes.o $(BUILD)/agent/collectors/causal/progress.o: $(BUILD)/probe/compiled
$(BUILD)/agent/instrument/probe_layout.o: $(BUILD)/probe/layout.inc
$(BUILD)/agent/collectors/offheap/pooled_buffers.o: $(BUILD)/probe/compiled
