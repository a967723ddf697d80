PROFILE_FUZZ_SECONDS ?= 60

$(BUILD)/tests/profiles/fuzz: %: %.o $(BUILD)/libparts.a $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lzip $(STATIC_LIBS) -o $@

.PHONY: fuzz-profiles bench-profiles

# What the fuzzer learns, and any input that fails, stays in the sanitized build's folder.
fuzz-profiles:
	@$(SETUP) build test programs fuzz
	@$(SUBMAKE) BUILD=$(FUZZ_BUILD) CC=clang WARNINGS= CFLAGS='$(SANITIZE)' LDFLAGS=-fsanitize=fuzzer \
		$(FUZZ_BUILD)/tests/profiles/fuzz
	@mkdir -p $(FUZZ_BUILD)/profiles
	@$(FUZZ_BUILD)/tests/profiles/fuzz -max_total_time=$(PROFILE_FUZZ_SECONDS) -max_len=8192 -timeout=20 \
		-artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_BUILD)/profiles fixtures/profiles

bench-profiles: $(BUILD)/jtally
	@$(SETUP) bench
	@bash tests/profiles/scale.sh
