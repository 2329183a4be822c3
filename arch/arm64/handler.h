/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ARCH_ARM64_HANDLER_H
#define PERFSF_ARCH_ARM64_HANDLER_H

#include "arch/arch.h"

void arm64__find_handler_entry(const struct machine_code *function, struct code_range *ranges);

#endif
