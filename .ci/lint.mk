sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))

.PHONY: lint lint-format lint-shell lint-tidy
lint:
	@$(SETUP) build test lint
	@$(SUBMAKE) --keep-going lint-format lint-shell lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(call sources,'*.c' '*.h')

lint-shell:
	@shellcheck $(call sources,'*.sh' '*.bash' .ci/run)

lint-tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(wildcard $(foreach top,agent classfile runtime tools tests,$(top)/*.c $(top)/*/*.c)))

# The object stands for the source and every header that it includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@
