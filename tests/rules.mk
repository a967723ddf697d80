UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
# The longest start first, so that no core waits for one of them at the end.
LONGEST := $(wildcard $(patsubst %,tests/scenarios/%_test.sh,cases harmless workloads packages test_api jdk_work causal html references tutorial live))
SCENARIOS := $(LONGEST) $(filter-out $(LONGEST),$(sort $(wildcard tests/scenarios/*_test.sh)))
QUICK_SCENARIOS = $(shell grep -l '^QUICK=' $(SCENARIOS))
export BUILD

# Unit tests link whatever they use from any folder, entry points aside.
$(BUILD)/libparts.a: $(filter-out %/agent/agent.o %/tools/jtally.o,$(call objects,agent) $(call objects,tools)) \
		$(call objects,tests/unit/support)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libparts.a $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lcmocka -lzip $(STATIC_LIBS) -o $@

.PHONY: test test-all test-programs unit scenarios

# A second make builds, because the first may have started before there was a JDK to find.
test:
	@$(SETUP) build test
	@$(SUBMAKE) all $(UNIT_TESTS)
	@SUITE=quick tests/run.sh $(QUICK_SCENARIOS) $(UNIT_TESTS)

test-all:
	@$(SETUP) build test programs test-all deb jdks
	@$(SUBMAKE) test-programs
	@tests/run.sh $(SCENARIOS) $(UNIT_TESTS)

# Everything that the tests need built.
test-programs: all $(UNIT_TESTS)

unit: $(UNIT_TESTS)
	@tests/run.sh $^

scenarios: test-programs
	@tests/run.sh $(SCENARIOS)

.PHONY: test-modes
test-modes: all
	@MODES='interpreter c1 c2 attached timeline live' TEST_SECONDS=3600 tests/run.sh tests/scenarios/cases_test.sh

.PHONY: demo
demo:
	@$(SETUP) build demo
	@$(SUBMAKE) all
	@tests/demo.sh

.PHONY: service
service:
	@$(SETUP) build service
	@$(SUBMAKE) all
	@tests/service_demo.sh

.PHONY: test-spark test-aarch64 test-clean-root
test-spark: all
	@$(SETUP) test programs
	@tests/run.sh tests/long/spark.sh
	@echo "The merged profile and its report are in $(BUILD)/spark"

test-aarch64:
	@$(SETUP) build test aarch64
	@tests/long/aarch64.sh

test-clean-root:
	@$(SETUP) clean-root
	@tests/long/clean_root.sh

.PHONY: test-workloads
test-workloads: all
	@SIZE=25 ITERATIONS=6 JDKS='$(or $(JDKS),8 11 17 21 25)' TEST_SECONDS=3600 tests/run.sh tests/scenarios/workloads_test.sh

# For a new JDK: make inheritable JDKS=26 JDK26_HOME=PATH
.PHONY: inheritable
inheritable:
	@tests/inheritable.sh
