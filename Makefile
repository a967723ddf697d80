# Builds the agent and the command. A folder adds rules of its own in a rules.mk.
VERSION := 0.3.0
BUILD ?= build
ifeq ($(JAVA_HOME),)
JAVA_HOME := $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
unexport JAVA_HOME
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Werror
CFLAGS ?= -O2 -g
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -DHASH_NONFATAL_OOM=1 -DPCRE2_CODE_UNIT_WIDTH=8 -DJTALLY_VERSION='"$(VERSION)"' \
	-I. -I$(BUILD) -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden -pthread -MMD -MP
# Classes for Java 8 and later, from any JDK.
JAVAC := $(JAVA_HOME)/bin/javac -source 8 -target 8 -encoding UTF-8 -proc:none -Xlint:all,-options
SETUP := tools/setup/install.sh
SUBMAKE = $(MAKE) --no-print-directory --silent --jobs=$(shell nproc)

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find $(1) -name '*.c')))
CORE := $(BUILD)/libcore.a
STATIC_LIBS := -l:libpcre2-8.a -l:libjson-c.a -l:libz.a -lm
# Whatever is compiled waits for this, so that a missing package is named before a compiler trips over it.
PACKAGES_FOUND := $(BUILD)/packages-found

.PHONY: all clean
all: $(PACKAGES_FOUND) $(BUILD)/libjtally.so $(BUILD)/jtally

$(PACKAGES_FOUND): tools/setup/build.txt
	@tools/setup/check.sh '$(CC)' '$(JAVA_HOME)'
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c Makefile | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(CORE): $(call objects,classfile) $(call objects,runtime)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/libjtally.so: $(call objects,agent) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,--exclude-libs,ALL,-z,defs,-z,nodelete,-z,now $^ $(STATIC_LIBS) -o $@

$(BUILD)/jtally: $(call objects,tools) $(CORE)
	$(CC) $(CFLAGS) $(LDFLAGS) $(COMMAND_LDFLAGS) -pthread $^ -lzip $(STATIC_LIBS) -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(shell find agent classfile runtime tests tools -name rules.mk)) $(wildcard .ci/lint.mk)

.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
