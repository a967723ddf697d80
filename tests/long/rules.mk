.PHONY: soak attach-cycles
# SOAK_MINUTES (30) and SOAK_KILLS (20) set its length.
soak: all
	@$(SETUP) build test programs
	@bash tests/long/soak.sh

attach-cycles: all
	@bash tests/long/attach_cycles.sh

.PHONY: test-oracle
test-oracle: all
	@$(SETUP) build test programs jdks
	@EVERY_PROGRAM=1 bash tests/scenarios/oracle_test.sh

.PHONY: test-endings
test-endings: all
	@EVERYWHERE=1 tests/run.sh tests/scenarios/endings_test.sh

# Without optimisation, which compiles fastest. The sanitizers of GCC 12 need addresses that are not randomised.
ADDRESS_BUILD := $(BUILD)/address-sanitizer
THREAD_BUILD := $(BUILD)/thread-sanitizer
THREAD_TESTS := $(addprefix $(THREAD_BUILD)/tests/unit/,hot_test ledger_test ledger_active_test renames_test)

.PHONY: test-sanitizers sanitized-programs
sanitized-programs:
	@$(SUBMAKE) BUILD=$(ADDRESS_BUILD) CFLAGS='-O0 -g1 -fsanitize=address' all $(UNIT_TESTS:$(BUILD)/%=$(ADDRESS_BUILD)/%)
	@$(SUBMAKE) $(THREAD_TESTS)

test-sanitizers: sanitized-programs
	@BUILD=$(ADDRESS_BUILD) setarch -R tests/run.sh $(UNIT_TESTS:$(BUILD)/%=$(ADDRESS_BUILD)/%)
	@BUILD=$(ADDRESS_BUILD) setarch -R tests/long/sanitizers.sh
	@BUILD=$(THREAD_BUILD) setarch -R tests/run.sh $(THREAD_TESTS)

# Only the counters and the ledger are compiled for it.
THREAD_FLAGS := -O1 -g1 -fsanitize=thread -Wno-tsan
$(THREAD_BUILD)/%.o: %.c | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(COMPILE) $(THREAD_FLAGS) -c $< -o $@

$(THREAD_TESTS): %: %.o $(patsubst %.c,$(THREAD_BUILD)/%.o,$(wildcard runtime/counting/*.c)) $(CORE)
	$(CC) $(THREAD_FLAGS) $(LDFLAGS) -pthread $^ -lcmocka $(STATIC_LIBS) -o $@

.PHONY: test-languages
test-languages: all
	@$(SETUP) build test programs languages jdks
	@bash tests/long/languages.sh

.PHONY: test-app
test-app: all
	@$(SETUP) build test programs jdks
	@EVERY_JDK=1 bash tests/scenarios/app_test.sh
	@EVERY_JDK=1 bash tests/scenarios/references_test.sh

.PHONY: test-live
# live.sh lists the variables that choose what runs.
test-live: all
	@$(SETUP) build test programs jdks
	@bash tests/long/live.sh

.PHONY: test-cpu-matrix test-cpu-stress
# CPU_MATRIX_SECONDS (10) and CPU_STRESS_SECONDS (1800) set their lengths.
test-cpu-matrix: all
	@$(SETUP) build test programs
	@tests/long/cpu_matrix.sh

test-cpu-stress: all
	@$(SETUP) build test programs
	@tests/long/cpu_stress.sh

.PHONY: test-old-glibc test-attach
test-old-glibc:
	@$(SETUP) build test jdks
	@$(SUBMAKE) dist DIST_GLIBC=old
	@tests/run.sh tests/long/old_glibc.sh

test-attach: all
	@EVERY_JDK=1 tests/run.sh $(addprefix tests/scenarios/,attach_safety_test.sh attach_swaps_test.sh containers_test.sh)
