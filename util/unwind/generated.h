/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is known of the frames of one process's generated code: from its runtime's walker, from the
 * unwinding records of a jitdump, or from its instructions. Any thread may use it.
 */
#ifndef PERFSF_UNWIND_GENERATED_H
#define PERFSF_UNWIND_GENERATED_H

#include "util/unwind/stack-walk.h"

struct generated_code *generated_code__new(struct object *object);
/* @code may be NULL. */
void generated_code__free(struct generated_code *code);

/* Follows the frame pointer where nothing better is known. */
enum walk_stop stack_walk__step_in_generated(struct stack_walk *walk);

#endif
