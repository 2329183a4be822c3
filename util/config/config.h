/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads and changes perf's files of settings. See Documentation/perf-sf-config.md. */
#ifndef PERFSF_CONFIG_CONFIG_H
#define PERFSF_CONFIG_CONFIG_H

#include "util/base/diag.h"
#include "util/base/error.h"
#include "util/base/vec.h"

#define SYSTEM_CONFIG "/etc/perfconfig"

struct config_entry {
	/* "section.name", in lower case apart from a quoted subsection. */
	char *key;
	/* A name that stands alone has the value "true". */
	char *value;
	/* "FILE:LINE", for messages. */
	char *place;
	/* The bytes of the file from the name to the end of the value. */
	size_t start, end;
};

/* The entries are in the order in which they were read. Zeroed is empty. */
struct config {
	VEC(struct config_entry) entries;
};

/* Appends the entries of @text. On a line that is malformed it fails, and keeps those before it. */
bool config__parse(struct config *config, const char *name, struct bytes text, GError **err);
/* Does the same for a file. One that does not exist is empty. */
bool config__read(struct config *config, const char *path, GError **err);
/* Reads the files that apply to this user. What is wrong with one gives only a warning. */
void config__read_defaults(struct config *config, struct diag *diag);
void config__release(struct config *config);

#define AUTO_CONFIG __attribute__((cleanup(config__release))) struct config

/* Returns $PERF_CONFIG, or else ~/.perfconfig. Free it. */
char *config__user_path(void);
/* Returns the last entry for @key, whose case does not matter, or NULL. */
const struct config_entry *config__find(const struct config *config, const char *key);
/* Returns false if the value is neither a word for yes or no, nor a number. */
bool config_entry__bool(const struct config_entry *entry, bool *value);

/* Gives @key this value in @text, the content of the file @name. All else stays as it is. */
bool config__edit(GString *text, const char *name, const char *key, const char *value,
		  GError **err);
/* Does the same to a file, which need not exist. */
bool config__set(const char *path, const char *key, const char *value, GError **err);

#endif
