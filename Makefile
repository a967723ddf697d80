BUILD ?= build
JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
VERSION := 0.1.0

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Werror
CFLAGS ?= -O2 -g
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -DHASH_NONFATAL_OOM=1 -DPCRE2_CODE_UNIT_WIDTH=8 -DJTALLY_VERSION='"$(VERSION)"' \
	-I. -I$(BUILD) -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden -pthread -MMD -MP

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)/*.c $(1)/*/*.c))
CORE := $(BUILD)/libcore.a
STATIC_LIBS := -l:libpcre2-8.a -l:libjson-c.a -l:libz.a -lm
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))

.PHONY: all clean unit
all: $(BUILD)/libjtally.so $(BUILD)/jtally

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(CORE): $(call objects,classfile) $(call objects,runtime)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/libjtally.so: $(call objects,agent) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,--exclude-libs,ALL,-z,defs,-z,nodelete $^ $(STATIC_LIBS) -o $@

$(BUILD)/jtally: $(call objects,tools) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lzip $(STATIC_LIBS) -o $@

# Unit tests link whatever they use from any folder, entry points aside.
$(BUILD)/libparts.a: $(filter-out %/agent/agent.o %/tools/jtally.o,$(call objects,agent) $(call objects,tools)) \
		$(call objects,tests/unit/support)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libparts.a $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lcmocka -lzip $(STATIC_LIBS) -o $@

unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit 1; done

clean:
	rm -rf $(BUILD)

.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
