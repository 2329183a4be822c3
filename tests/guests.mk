# SPDX-License-Identifier: GPL-2.0-only
# Other CPUs and kernels, under QEMU.

# cross-CPU builds the program, the Python module and the tests' programs in build/CPU.
CROSS_GOALS ?= test-programs
cross-aarch64: ARCHITECTURE := arm64
cross-s390x: ARCHITECTURE := s390x
# Debian has no Criterion for s390x.
cross-s390x: CROSS_GOALS = all
SYSROOT = $(shell realpath -m build/guests)/root-$(ARCHITECTURE)

.PHONY: cross-aarch64 cross-s390x
cross-aarch64 cross-s390x: cross-%:
	$(Q)cd tests/guests && $(PYTHON) -c 'import debian; debian.user_space("$(ARCHITECTURE)")'
	+$(Q)PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_SYSTEM_INCLUDE_PATH=$(SYSROOT)/usr/include \
		PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$*-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
		$(MAKE) O=build/$* CC='$*-linux-gnu-gcc --sysroot=$(SYSROOT)' AR=$*-linux-gnu-ar \
		PYTHON_MODULE=build/$*/python/perfsf.so HOST_LIBS=$(filter -l%,$(HOST_LIBS)) \
		$(CROSS_GOALS)

# GUESTS holds arguments of tests/guests/suite, such as --short or "aarch64 6.1".
RARE_CPUS = $(if $(filter --short x86_64 aarch64,$(GUESTS)),,s390x)
.PHONY: guests
guests:
	$(Q)scripts/setup/packages install build test guests $(RARE_CPUS)
	+$(Q)$(MAKE) test-programs
	+$(Q)$(MAKE) cross-aarch64 $(RARE_CPUS:%=cross-%)
	$(PYTHON) tests/guests/suite $(GUESTS)
