/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The options of every command that reads a profile, as argp children whose input is a struct
 * input. Their keys are 0x1000 and up; a command's own long options should use 0x100 to 0xfff.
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

/* -i, -f, --symfs, --kallsyms, --buildid-dir, --[no-]inline, --[no-]demangle, --short-names,
 * --max-stack and --jobs. */
extern const struct argp input_argp;
/* -c/--comms, -d/--dsos, -S/--symbols, --pid, --tid, -C/--cpu, --time, --focus and --ignore. */
extern const struct argp selection_argp;

/* Warnings go to standard error. */
struct input *input__new(void);
void input__free(struct input *input);
DEFINE_AUTO(input)

void input__add_path(struct input *input, const char *path);
/* NULL-terminated. Without -i: standard input if that is a pipe with data, else perf.data. */
const char *const *input__paths(struct input *input);

#endif
