/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints tracepoint samples with libtraceevent. That library trusts the format and the sample, so
 * it is given only those that have been checked.
 */
#ifndef PERFSF_TRACEPOINT_PRINTER_H
#define PERFSF_TRACEPOINT_PRINTER_H

#include "util/tracepoint/tracing-data.h"

struct format_printer;
struct print_format;

/* @strings is the kernel's printk_formats file. */
struct format_printer *format_printer__new(struct trace_abi abi, struct bytes strings);
void format_printer__free(struct format_printer *printer);
void format_printer__set_namer(struct format_printer *printer, kernel_namer *namer, void *context);

/* @text is what follows "print fmt: ". Returns NULL if it is refused. @printer owns the result. */
struct print_format *format_printer__compile(struct format_printer *printer,
					     const struct tracepoint *tracepoint, const char *text);
/* Returns false, and appends nothing, if @raw does not fit the format. */
bool print_format__print(const struct print_format *format, struct bytes raw, GString *out);
void print_format__for_each_label(const struct print_format *format,
				  void (*visit)(const struct field_label *label, void *context),
				  void *context);

#endif
