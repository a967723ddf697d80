$(BUILD)/tools/selftest/trial.o: $(BUILD)/selftest.jar

$(BUILD)/selftest.jar: $(wildcard tools/selftest/*.java) | $(PACKAGES_FOUND)
	rm -rf $(BUILD)/selftest && mkdir $(BUILD)/selftest
	$(JAVAC) -d $(BUILD)/selftest $^
	echo 'Premain-Class: Selftest' >$(BUILD)/selftest.mf
	$(JAVA_HOME)/bin/jar cfm $@ $(BUILD)/selftest.mf -C $(BUILD)/selftest .
