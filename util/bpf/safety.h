/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the BPF program away from kernels that it could lock up. */
#ifndef PERFSF_BPF_SAFETY_H
#define PERFSF_BPF_SAFETY_H

#include "util/base/error.h"

/* Fails with the reason if the running kernel is one of those. */
bool bpf_safety__check(GError **err);

/*
 * The same for any kernel. @release is that of uname -r. @details is other text in which a
 * distribution gives the version that it built from.
 */
bool bpf_safety__check_release(const char *release, const char *details, GError **err);

#endif
