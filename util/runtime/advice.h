/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user can do about cut stacks and missing names. Nothing that is in force is advised. */
#ifndef PERFSF_RUNTIME_ADVICE_H
#define PERFSF_RUNTIME_ADVICE_H

#include "util/chain/walk.h"
#include "util/object/object.h"
#include "util/runtime/runtime.h"

/* The code in which a walk ended, or which has no names. */
struct code_origin {
	bool is_generated;
	/* The runtime that made it or whose file holds it, or NULL if that is unknown. */
	const struct runtime *runtime;
};

/* @object may be NULL. */
struct code_origin object__origin(const struct object *object);

/* Returns NULL if nothing would help. */
const char *advice__for_cut(enum walk_stop stop, struct walk_setup setup,
			    struct code_origin origin);
/* @path is that of the object. The result may be NULL. Free it with g_free(). */
char *advice__for_names(const char *path, struct code_origin origin);

#endif
