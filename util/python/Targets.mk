# SPDX-License-Identifier: GPL-2.0-only
include util/python/host/Targets.mk

all: script-host
