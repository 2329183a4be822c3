/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes a profile from the samples of a stream, with one metric for each event. The stream may be
 * a recording or a running target, and the profile can be brought up to date at any time.
 */
#ifndef PERFSF_IMPORT_BUILDER_H
#define PERFSF_IMPORT_BUILDER_H

#include "util/import/import.h"
#include "util/stream/stream.h"

struct profile_builder;

/* @profile is new and empty. All three must outlive the builder. */
struct profile_builder *profile_builder__new(struct profile *profile, struct stream *stream,
					     const struct import_options *options, GError **err);
void profile_builder__free(struct profile_builder *builder);
DEFINE_AUTO(profile_builder)

/* Takes the record that the stream gave last. The profile shows it after the next update. */
bool profile_builder__add(struct profile_builder *builder, const struct resolved *resolved,
			  GError **err);
/* Makes the profile show all samples so far. More may be added afterwards. */
bool profile_builder__update(struct profile_builder *builder, GError **err);
/* Gives any profile the facts about the recording so far. */
void profile_builder__describe(const struct profile_builder *builder, struct profile *profile);
/* The last update, which also adds the jumps and the facts about the recording. */
bool profile_builder__finish(struct profile_builder *builder, GError **err);

#endif
