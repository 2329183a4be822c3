/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells where the code of the running kernel lies. */
#ifndef PERFSF_OBJECT_RUNNING_KERNEL_H
#define PERFSF_OBJECT_RUNNING_KERNEL_H

#include "util/object/object.h"

/*
 * Returns a struct object_description for the kernel, and then one for each module, which replaces
 * its part of the kernel's range. There are none if the addresses are hidden from the user.
 */
GArray *running_kernel__code(bool with_build_ids);

#endif
