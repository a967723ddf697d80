all: $(BUILD)/jtally-test.jar

$(BUILD)/agent/collectors/allocations/meter.o: $(BUILD)/probe/compiled

$(BUILD)/jtally-test.jar: $(wildcard runtime/api/*.java) | $(PACKAGES_FOUND)
	rm -rf $(BUILD)/api && mkdir $(BUILD)/api
	$(JAVAC) -g -Werror -sourcepath runtime/api/stand_ins -implicit:none -d $(BUILD)/api $^
	printf 'Automatic-Module-Name: jtally\nImplementation-Version: $(VERSION)\n' >$(BUILD)/api.mf
	$(JAVA_HOME)/bin/jar cfm $@ $(BUILD)/api.mf -C $(BUILD)/api .

# The jar, its sources and its POM as a Maven repository.
MAVEN_STEM := maven/jtally/jtally-test/$(VERSION)/jtally-test-$(VERSION)
MAVEN_FILES := $(foreach ending,.jar -sources.jar .pom,$(MAVEN_STEM)$(ending) $(MAVEN_STEM)$(ending).sha1)
all: $(addprefix $(BUILD)/,$(MAVEN_FILES))

$(BUILD)/$(MAVEN_STEM).jar: $(BUILD)/jtally-test.jar
	install -D -m 644 $< $@

$(BUILD)/$(MAVEN_STEM)-sources.jar: $(wildcard runtime/api/*.java) | $(PACKAGES_FOUND)
	rm -rf $(BUILD)/api-sources && mkdir -p $(BUILD)/api-sources/jtally $(@D)
	cp $^ $(BUILD)/api-sources/jtally
	$(JAVA_HOME)/bin/jar cf $@ -C $(BUILD)/api-sources .

$(BUILD)/$(MAVEN_STEM).pom: runtime/api/pom.xml
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(BUILD)/maven/%.sha1: $(BUILD)/maven/%
	sha1sum <$< | cut -d' ' -f1 >$@
