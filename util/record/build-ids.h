/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Collects the objects that the samples of each file touch, for its header and the build-id cache.
 * A failure of the cache gives only a warning.
 */
#ifndef PERFSF_RECORD_BUILD_IDS_H
#define PERFSF_RECORD_BUILD_IDS_H

#include "util/object/object.h"
#include "util/record/options.h"
#include "util/stream/resolver.h"

struct build_ids;

/* Entries of the header go to @recording. All the arguments must outlive the result. */
struct build_ids *build_ids__new(struct object_set *objects, struct recording *recording,
				 const struct record_options *options);
void build_ids__free(struct build_ids *ids);

/*
 * Notes the objects that a sample touches. Returns the record to store, valid until the next call:
 * that of a mapping gets the identity of its file.
 */
const struct record *build_ids__note(struct build_ids *ids, const struct resolved *resolved);
/* Call at each tick. Copies the files that may be overwritten before the recording ends. */
void build_ids__keep_up(struct build_ids *ids);
/* Stores and lists an object that is about to be forgotten, if the file needs it. */
void build_ids__finish_object(struct object *object, void *ids);
/* Completes the header and the cache. Later records belong to the next file. */
void build_ids__end_file(struct build_ids *ids);
/* Says that the oldest file is no longer one of the rotation, and whether it was @deleted. */
void build_ids__drop_file(struct build_ids *ids, bool deleted);

#endif
