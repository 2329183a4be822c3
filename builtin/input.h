/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every command that reads a profile shares these options. They are argp children whose input is a
 * struct input. Their keys start at 0x1000, so a command's own long options use 0x100 to 0xfff.
 */
#ifndef PERFSF_BUILTIN_INPUT_H
#define PERFSF_BUILTIN_INPUT_H

#include "builtin/builtin.h"
#include "util/base/source.h"
#include "util/sample/options.h"

struct input {
	GPtrArray *paths;
	struct read_options read;
};

/* Parses the options that say what to read and how to name code, such as -i and --symfs. */
extern const struct argp input_argp;
/* Parses the options that select samples, such as --comms and --time. */
extern const struct argp selection_argp;

/* Warnings go to standard error. */
struct input *input__new(void);
void input__free(struct input *input);
DEFINE_AUTO(input)

/*
 * Call this in a view that is for people, before reading. It leaves a choice of the user's alone.
 */
void input__prefer_mixed_frames(struct input *input);
void input__add_path(struct input *input, const char *path);
/* Takes a bare word as one more file after -i, so that a shell's pattern works, or refuses it. */
void input__add_further_path(struct input *input, const char *word);
/*
 * Returns a NULL-terminated list. The default is a pipe with data on standard input, or else
 * perf.data.
 */
const char *const *input__paths(struct input *input);

#endif
