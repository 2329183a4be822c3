/* SPDX-License-Identifier: GPL-2.0-only */
/* Collects the objects that samples touch, for the file's header and the build-id cache. */
#ifndef PERFSF_RECORD_BUILD_IDS_H
#define PERFSF_RECORD_BUILD_IDS_H

#include "util/record/options.h"
#include "util/stream/resolver.h"

struct build_ids;

struct build_ids *build_ids__new(struct object_set *objects, const struct record_options *options);
void build_ids__free(struct build_ids *ids);

/* Notes the objects that the sample touches. False when memory runs out. */
bool build_ids__note_sample(struct build_ids *ids, const struct resolved *resolved);
/* Replaces the build-ids of @recording, and fills the cache. A failure gives only a warning. */
void build_ids__store(struct build_ids *ids, struct recording *recording);

#endif
