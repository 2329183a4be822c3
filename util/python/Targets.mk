# SPDX-License-Identifier: GPL-2.0-only
# Builds the perfsf module and the host of handler scripts, both for $(PYTHON).

python_variable = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_config_var("$(1)"))')
# Python may be one of the packages that are yet to be installed.
HAS_PYTHON := $(shell command -v $(PYTHON))
PYTHON_INCLUDE := $(if $(HAS_PYTHON),$(call python_variable,INCLUDEPY))
PYTHON_MODULE := $(O)/python/perfsf$(if $(HAS_PYTHON),$(call python_variable,EXT_SUFFIX))
PYTHON_STUB := util/python/module/perfsf.pyi
# Each interpreter has its own objects, since pip may build for a different one than make.
PYTHON_OBJ_DIR := $(O)/python-objects/$(subst /,_,$(PYTHON_INCLUDE))
python_objects = $(patsubst util/python/%.c,$(PYTHON_OBJ_DIR)/%.o, \
	$(wildcard util/python/common/*.c util/python/$(1)/*.c))
MODULE_OBJS := $(call python_objects,module)

include util/python/host/Targets.mk

$(PYTHON_OBJ_DIR)/%.o: util/python/%.c | prerequisites $(LIBPERF_READY) $(GENERATED)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) -isystem $(PYTHON_INCLUDE) -fno-plt -MMD -MP -c $< -o $@

# The assembler reads this, so the compiler's list of dependencies leaves it out.
$(PYTHON_OBJ_DIR)/module/helpers.o: util/python/module/helpers.py

$(PYTHON_MODULE): $(MODULE_OBJS) $(LIB_OBJS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -shared $(ALL_LDFLAGS) -Wl,--exclude-libs,ALL $^ $(ALL_LIBS) -o $@

all: $(PYTHON_MODULE) script-host
$(O)/tidy/tests/workloads/embeds.ok: private TIDY_FLAGS += -isystem $(PYTHON_INCLUDE)
$(O)/tidy/util/python/%.ok: private TIDY_FLAGS += -isystem $(PYTHON_INCLUDE)

-include $(MODULE_OBJS:.o=.d)
