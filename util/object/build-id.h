/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_OBJECT_BUILD_ID_H
#define PERFSF_OBJECT_BUILD_ID_H

#include "util/base/types.h"

/* Recordings hold no more than this of an id. */
#define BUILD_ID_SIZE 20

/* Size 0 is none. Bytes past the size are 0. */
struct build_id {
	u8 bytes[BUILD_ID_SIZE];
	u8 size;
};

struct build_id_text {
	char hex[2 * BUILD_ID_SIZE + 1];
};

/* None if all bytes are 0. */
struct build_id build_id__make(const void *bytes, size_t size);
/* None unless @hex is a build-id. */
struct build_id build_id__parse(const char *hex);
/* From the contents of a note section or segment. */
struct build_id build_id__from_notes(struct bytes notes, bool swap);
/* Stands in for a build-id where the content has none. */
struct build_id build_id__digest(struct bytes content);
/* Of the running kernel, or of its loaded @module if that is not NULL. */
struct build_id build_id__of_running_kernel(const char *module);

/* False if either is none. Older recordings pad short ids, so trailing zeros do not count. */
bool build_id__equal(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id__text(const struct build_id *id);

#endif
