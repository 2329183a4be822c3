# SPDX-License-Identifier: GPL-2.0-only
# Defines make install, make uninstall and make deb.

# GNU's conventions spell it in lower case. On the command line, that outranks the environment.
ifeq ($(origin prefix),command line)
PREFIX = $(prefix)
endif
PREFIX ?= /usr/local
# The folder under PREFIX in which $(PYTHON) looks for modules, or would if it were installed there.
PYTHON_SITE ?= $(shell $(PYTHON) -c 'import site, sys, sysconfig; prefix = sys.argv[1]; \
	print(next((path for path in site.getsitepackages() if path.startswith(prefix + "/lib")), \
	sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix})))' '$(PREFIX)')
ROOT = $(DESTDIR)$(PREFIX)
MAN_PAGES := $(patsubst Documentation/%.md,$(O)/man/%.1,$(wildcard Documentation/perf-sf*.md))
INSTALLED_PAGES = $(patsubst %,"$(ROOT)/share/man/man1/%",$(notdir $(MAN_PAGES)))
BASH_COMPLETION := share/bash-completion/completions/perf-sf
ZSH_COMPLETION = share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_perf-sf

$(O)/man/%.1: Documentation/%.md scripts/setup/manual-page
	$(call say,MAN,$<)
	@mkdir -p $(@D)
	$(Q)scripts/setup/manual-page $< >$@

.PHONY: install uninstall deb
install: all $(MAN_PAGES)
	$(call say,INSTALL,"$(ROOT)")
	$(Q)install -D -t "$(ROOT)/bin" $(O)/perf-sf
	$(Q)find $(O)/python -type f ! -name '*.pyc' ! -name 'perfsf.*' -printf '%P\n' | \
		xargs -I{} install -D -m 644 $(O)/python/{} "$(ROOT)/lib/perf-sf/{}"
	$(Q)install -D -m 644 -t "$(DESTDIR)$(PYTHON_SITE)" $(PYTHON_MODULE)
	$(Q)ln -sfr "$(DESTDIR)$(PYTHON_SITE)/$(notdir $(PYTHON_MODULE))" "$(ROOT)/lib/perf-sf"
	$(Q)install -D -m 644 $(PYTHON_STUB) "$(DESTDIR)$(PYTHON_SITE)/perfsf-stubs/__init__.pyi"
	$(Q)install -D -m 644 -t "$(ROOT)/share/man/man1" $(MAN_PAGES)
	$(Q)sed -i 's|@DOCDIR@|$(PREFIX)/share/doc/perf-sf|g' $(INSTALLED_PAGES)
	$(Q)install -D -m 644 -t "$(ROOT)/share/doc/perf-sf" Documentation/*.md
	$(Q)install -D -m 644 -t "$(ROOT)/share/doc/perf-sf/images" Documentation/images/*
	$(Q)install -D -m 644 -t "$(ROOT)/share/doc/perf-sf/examples" Documentation/examples/*.*
	$(Q)install -D -m 644 scripts/setup/completion.bash "$(ROOT)/$(BASH_COMPLETION)"
	$(Q)install -D -m 644 scripts/setup/completion.zsh "$(ROOT)/$(ZSH_COMPLETION)"

uninstall:
	$(call say,REMOVE,"$(ROOT)")
	$(Q)rm -f "$(ROOT)/bin/perf-sf" "$(DESTDIR)$(PYTHON_SITE)/$(notdir $(PYTHON_MODULE))" \
		$(INSTALLED_PAGES) "$(ROOT)/$(BASH_COMPLETION)" "$(ROOT)/$(ZSH_COMPLETION)"
	$(Q)rm -rf "$(ROOT)/lib/perf-sf" "$(ROOT)/share/doc/perf-sf" \
		"$(DESTDIR)$(PYTHON_SITE)/perfsf-stubs"

deb: all $(MAN_PAGES)
	$(Q)rm -rf $(O)/deb
	+$(Q)$(MAKE) install DESTDIR=$(abspath $(O))/deb/debian/perf-sf PREFIX=/usr
	$(Q)scripts/setup/deb $(O) $(VERSION) $(PYTHON)
