sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
LINT_JARS = $(wildcard $(addprefix /usr/share/java/,guava.jar jackson-*.jar js.jar lucene-core-8*.jar \
	scala-library.jar scala-*_2.11.jar tomcat10-*.jar))

.PHONY: lint lint-format lint-shell lint-tidy lint-java lint-javascript
lint:
	@$(SETUP) build test programs lint
	@$(SUBMAKE) --keep-going lint-format lint-shell lint-tidy lint-java lint-javascript

lint-format:
	@clang-format --dry-run --Werror $(call sources,'*.c' '*.h')

lint-shell:
	@echo $(call sources,'*.sh' '*.bash' .ci/run) | xargs -n 10 -P $(shell nproc) shellcheck

# The product's Java and the workloads. The other fixtures do on purpose what javac warns of.
lint-java:
	@mkdir -p $(BUILD)/lint
	@$(JAVAC) -Xlint:-path,-classfile -Werror -d $(BUILD)/lint -cp '$(subst $() ,:,$(LINT_JARS))' \
		$(call sources,'agent/*.java' 'runtime/*.java' 'tools/*.java' 'fixtures/workloads/*.java')

# These scripts are older than the checks. They only lend their declarations to the others.
OLDER_PAGE_SCRIPTS := $(patsubst %,tools/export/html/script/%.js,spelling widgets flame totals timeline main)
JAVASCRIPT_TOOLS = $(shell bash -c 'source tools/setup/javascript.sh && javascript_tools')
TSC = $$tools/node_modules/.bin/tsc --allowJs --target es2022 --lib es2022,dom,dom.iterable

lint-javascript:
	@set -e; tools='$(JAVASCRIPT_TOOLS)'; rm -rf $(BUILD)/lint-javascript; \
	JAVASCRIPT_TOOLS=$$tools $$tools/node_modules/.bin/eslint --config .ci/eslint.config.mjs --max-warnings 0 \
		$(filter-out $(OLDER_PAGE_SCRIPTS) tests/browser/checks.js,$(call sources,'*.js' '*.mjs')); \
	$(TSC) --declaration --emitDeclarationOnly --outDir $(BUILD)/lint-javascript $(OLDER_PAGE_SCRIPTS); \
	$(TSC) --checkJs --strict --noEmit $(filter-out $(OLDER_PAGE_SCRIPTS),$(PAGE_SCRIPTS)) $(BUILD)/lint-javascript/*.d.ts

lint-tidy: $(patsubst %.o,%.tidy,$(call objects,agent classfile runtime tools tests))

# The object stands for the source and every header that it includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@
