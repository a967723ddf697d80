sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
LINT_JARS = $(wildcard $(addprefix /usr/share/java/,guava.jar jackson-*.jar js.jar lucene-core-8*.jar \
	scala-library.jar scala-*_2.11.jar tomcat10-*.jar))

.PHONY: lint lint-format lint-shell lint-tidy lint-java
lint:
	@$(SETUP) build test lint
	@$(SUBMAKE) --keep-going lint-format lint-shell lint-tidy lint-java

lint-format:
	@clang-format --dry-run --Werror $(call sources,'*.c' '*.h')

lint-shell:
	@shellcheck $(call sources,'*.sh' '*.bash' .ci/run)

# The product's Java and the workloads. The other fixtures do on purpose what javac warns of.
lint-java:
	@mkdir -p $(BUILD)/lint
	@$(JAVAC) -Xlint:-path,-classfile -Werror -d $(BUILD)/lint -cp '$(subst $() ,:,$(LINT_JARS))' \
		$(call sources,'agent/*.java' 'runtime/*.java' 'tools/*.java' 'fixtures/workloads/*.java')

lint-tidy: $(patsubst %.o,%.tidy,$(call objects,agent classfile runtime tools tests))

# The object stands for the source and every header that it includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@
