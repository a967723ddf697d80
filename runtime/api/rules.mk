all: $(BUILD)/jtally-test.jar

$(BUILD)/agent/collectors/allocations/meter.o: $(BUILD)/probe/compiled

$(BUILD)/jtally-test.jar: $(wildcard runtime/api/*.java) | $(PACKAGES_FOUND)
	rm -rf $(BUILD)/api && mkdir $(BUILD)/api
	$(JAVAC) -g -Werror -d $(BUILD)/api $^
	printf 'Automatic-Module-Name: jtally\nImplementation-Version: $(VERSION)\n' >$(BUILD)/api.mf
	$(JAVA_HOME)/bin/jar cfm $@ $(BUILD)/api.mf -C $(BUILD)/api .
