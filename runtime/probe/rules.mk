$(BUILD)/probe/compiled: $(wildcard runtime/probe/*.java) | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(JAVAC) -Werror -g:none -d $(@D) $^
	@touch $@

$(BUILD)/agent/instrument/probe_classes.o: $(BUILD)/probe/compiled
