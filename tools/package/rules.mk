PREFIX ?= /usr/local
DIST_NAME = jtally-$(VERSION)-linux-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

# What is installed, as pairs of a source and its place under PREFIX. The command finds the agent by this layout.
INSTALLED = $(BUILD)/jtally:bin/jtally \
	$(BUILD)/libjtally.so:lib/jtally/libjtally.so \
	$(BUILD)/jtally.1:share/man/man1/jtally.1 \
	tools/package/completion.bash:share/bash-completion/completions/jtally \
	tools/package/NOTICES:share/doc/jtally/NOTICES \
	$(BUILD)/jtally-test.jar:share/java/jtally-test.jar \
	$(foreach file,$(MAVEN_FILES),$(BUILD)/$(file):share/jtally/$(file)) \
	$(foreach file,LICENSE README.md $(wildcard docs/*.* docs/*/*.*),$(file):share/doc/jtally/$(file))

.PHONY: install uninstall dist deb
all: $(BUILD)/jtally.1

$(BUILD)/jtally.1: tools/package/manual.sh $(BUILD)/jtally
	$(COMMAND_ENVIRONMENT) $^ >$@

install: all
	@for pair in $(INSTALLED); do \
		case $$pair in *:bin/*) mode=755 ;; *) mode=644 ;; esac; \
		install -D -m $$mode "$${pair%:*}" "$(DESTDIR)$(PREFIX)/$${pair#*:}" || exit; \
	done

uninstall:
	@for pair in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$${pair#*:}" || exit; done
	@rm -rf "$(DESTDIR)$(PREFIX)/share/doc/jtally" "$(DESTDIR)$(PREFIX)/lib/jtally" "$(DESTDIR)$(PREFIX)/share/jtally"

# The tarball needs only glibc 2.17. With DIST_GLIBC=own it is built like any other target, and needs no micromamba.
DIST_GLIBC ?= $(if $(shell command -v micromamba),old,own)
dist:
	rm -rf $(BUILD)/dist
ifeq ($(DIST_GLIBC),old)
	@tools/package/portable.sh $(BUILD)/portable $(BUILD)/dist /$(DIST_NAME)
else
	@echo "This tarball will need this system's glibc and libzip. With micromamba, one for glibc 2.17 can be built."
	@$(SUBMAKE) install DESTDIR=$(BUILD)/dist PREFIX=/$(DIST_NAME)
endif
	tar --create --gzip --sort=name --owner=0 --group=0 -f $(BUILD)/$(DIST_NAME).tar.gz -C $(BUILD)/dist $(DIST_NAME)

deb: all
	@$(SETUP) deb
	rm -rf $(BUILD)/deb
	@$(SUBMAKE) install DESTDIR=$(BUILD)/deb/debian/jtally PREFIX=/usr
	tools/package/deb.sh $(BUILD)/deb $(VERSION)
