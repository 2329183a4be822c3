/* SPDX-License-Identifier: GPL-2.0-only */
/* From the addresses of samples to the frames and stacks of a profile, paying once for each. */
#ifndef PERFSF_IMPORT_PERF_STACKS_H
#define PERFSF_IMPORT_PERF_STACKS_H

#include "util/import/import.h"
#include "util/stream/resolver.h"

struct stack_builder;

struct stack_builder *stack_builder__new(struct profile *profile, struct object_set *objects,
					 const struct import_options *options);
void stack_builder__free(struct stack_builder *builder);
DEFINE_AUTO(stack_builder)

/* The sample's stack, whose innermost frame is always its ip. Counts how its walk ended. */
u32 stack_builder__add_sample(struct stack_builder *builder, const struct resolved *resolved);
/* @parent with the frames of @location on top: one, and one more for each inlined function. */
u32 stack_builder__push(struct stack_builder *builder, u32 parent, const struct location *location,
			u64 time);
/* The innermost frame of @location. */
u32 stack_builder__frame(struct stack_builder *builder, const struct location *location, u64 time);

#endif
