/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ARCH_X86_H
#define PERFSF_ARCH_X86_H

#include "arch/arch.h"

#endif
