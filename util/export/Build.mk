# SPDX-License-Identifier: GPL-2.0-only
PKGS += libprotobuf-c
GENERATED += $(O)/gen/pprof.pb-c.h
EXTRA_OBJS += $(O)/gen/pprof.pb-c.o
