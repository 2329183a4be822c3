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

/* Returns a line for each loaded module, as running_kernel__module_line() writes it. */
char *running_kernel__modules(void);
char *running_kernel__module_line(const struct object_description *module);
/* Returns 0 if no module of that name is loaded. */
u64 running_kernel__module_start(const char *name);

struct kernel_function {
	u64 start, end;
	int kind;
};

/*
 * Returns a struct kernel_function for each function to which @kind_of gives a kind of 0 or more,
 * in the order of their addresses. There are none if those are hidden from the user.
 */
GArray *running_kernel__find_functions(int (*kind_of)(const char *name));

/* Notices that modules are loaded and unloaded, which no record of the kernel's tells. */
struct module_watch {
	char *uevent_count;
	char *modules;
};

/* Compares with the previous call. For a zeroed watch, anything is a change. */
bool module_watch__changed(struct module_watch *watch);
void module_watch__release(struct module_watch *watch);

#endif
