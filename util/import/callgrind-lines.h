/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the lines of a plain or gzipped source in constant memory. */
#ifndef PERFSF_IMPORT_CALLGRIND_LINES_H
#define PERFSF_IMPORT_CALLGRIND_LINES_H

#include <zlib.h>

#include "util/base/source.h"

struct line_reader {
	/* The number of the line that was last returned. */
	u64 number;
	/* That line is the last, and has no line end. */
	bool unterminated;
	/* The gzip stream stops before its end. */
	bool cut;
	/* The bytes read so far, after and before decompression. */
	u64 text_size;
	u64 source_size;

	/* The remaining fields are private. */
	struct source *source;
	struct diag *diag;
	char *buffer;
	char *next;
	char *end;
	bool at_end;
	bool has_nul;
	u8 *compressed;
	bool in_member;
	z_stream gzip;
};

bool is_gzip(struct bytes head);

struct line_reader *line_reader__new(struct source *source, struct diag *diag, GError **err);
void line_reader__free(struct line_reader *reader);
DEFINE_AUTO(line_reader)

/* Returns the start of the text, which is valid until the first line is taken. */
struct bytes line_reader__head(const struct line_reader *reader);
/* Sets @line to the next one, without its trailing blanks, or to NULL at the end. */
bool line_reader__next(struct line_reader *reader, char **line, GError **err);

#endif
