CORPUS_PROGRAMS := $(BUILD)/tests/corpus/stress $(BUILD)/tests/corpus/throughput
FUZZ_SECONDS ?= 1800
FUZZ_BUILD := $(BUILD)/sanitized
SANITIZE := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

$(CORPUS_PROGRAMS) $(BUILD)/tests/corpus/fuzz: %: %.o $(BUILD)/libparts.a $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lzip $(STATIC_LIBS) -o $@

$(BUILD)/tests/classes/Syntax.class: fixtures/rewriter/Syntax.java | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(JAVAC) -g -d $(@D) $<

$(BUILD)/tests/unit/class_damage_test.o $(BUILD)/tests/unit/class_linking_test.o: $(BUILD)/tests/classes/Syntax.class

test-programs: $(CORPUS_PROGRAMS)

.PHONY: corpus throughput fuzz hosts

hosts:
	@$(SETUP) build test programs jdks
	@$(SUBMAKE) all
	@EVERY_JDK=1 bash tests/scenarios/hosts_test.sh

corpus throughput:
	@$(SETUP) build test programs corpus jdks
	@$(SUBMAKE) all $(CORPUS_PROGRAMS)
	@bash tests/corpus/$@.sh

fuzz:
	@$(SETUP) build test programs corpus
	@$(SUBMAKE) all
	@$(SUBMAKE) BUILD=$(FUZZ_BUILD) CC=clang WARNINGS= CFLAGS='$(SANITIZE)' LDFLAGS=-fsanitize=fuzzer \
		$(FUZZ_BUILD)/tests/corpus/fuzz
	@bash tests/corpus/fuzz.sh $(abspath $(FUZZ_BUILD)) $(FUZZ_SECONDS)

SOURCE_MAP_FUZZ_SECONDS ?= 60

$(BUILD)/tests/corpus/fuzz_source_map: %: %.o $(BUILD)/classfile/format/source_map.o $(BUILD)/classfile/format/bytes.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

.PHONY: fuzz-source-maps
fuzz-source-maps:
	@$(SETUP) build test programs fuzz
	@$(SUBMAKE) BUILD=$(FUZZ_BUILD) CC=clang WARNINGS= CFLAGS='$(SANITIZE)' LDFLAGS=-fsanitize=fuzzer \
		$(FUZZ_BUILD)/tests/corpus/fuzz_source_map
	@bash tests/corpus/fuzz_source_map.sh $(abspath $(FUZZ_BUILD)) $(SOURCE_MAP_FUZZ_SECONDS)
