// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/diag.h"

#include <stdio.h>
#include <pthread.h>
#include <unistd.h>

#include "util/base/text.h"

#define MAX_WARNINGS 200
#define BAR_WIDTH 30
#define BAR_DELAY_US G_USEC_PER_SEC
#define BAR_REDRAW_US (G_USEC_PER_SEC / 10)

struct diag {
	pthread_mutex_t lock;
	GPtrArray *warnings;
	bool print;
	bool terminal;
	bool bar_shown;
	s64 next_draw_us;
};

struct diag *diag__new(bool print)
{
	struct diag *diag = g_atomic_rc_box_new0(struct diag);

	pthread_mutex_init(&diag->lock, NULL);
	diag->warnings = g_ptr_array_new_with_free_func(g_free);
	diag->print = print;
	diag->terminal = print && isatty(STDERR_FILENO);
	return diag;
}

struct diag *diag__get(struct diag *diag)
{
	return diag ? g_atomic_rc_box_acquire(diag) : NULL;
}

static void clear(void *pointer)
{
	struct diag *diag = pointer;

	diag__progress_end(diag);
	g_ptr_array_unref(diag->warnings);
	pthread_mutex_destroy(&diag->lock);
}

void diag__free(struct diag *diag)
{
	if (diag)
		g_atomic_rc_box_release_full(diag, clear);
}

static void erase_bar(struct diag *diag)
{
	if (diag->bar_shown)
		fputs("\r\033[K", stderr);
	diag->bar_shown = false;
}

static void add_warning(struct diag *diag, const char *text)
{
	char *safe = text__printable(text);

	if (g_ptr_array_find_with_equal_func(diag->warnings, safe, g_str_equal, NULL)) {
		g_free(safe);
		return;
	}
	g_ptr_array_add(diag->warnings, safe);
	erase_bar(diag);
	if (diag->print)
		fprintf(stderr, "perf-sf: warning: %s\n", safe);
}

void diag__warn(struct diag *diag, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (!diag)
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);

	pthread_mutex_lock(&diag->lock);
	if (diag->warnings->len < MAX_WARNINGS)
		add_warning(diag, text);
	if (diag->warnings->len == MAX_WARNINGS)
		add_warning(diag, "further warnings are not shown");
	pthread_mutex_unlock(&diag->lock);
}

void diag__tell(struct diag *diag, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	if (!diag || !diag->print)
		return;
	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&diag->lock);
	erase_bar(diag);
	fprintf(stderr, "perf-sf: %s\n", text);
	pthread_mutex_unlock(&diag->lock);
}

const GPtrArray *diag__warnings(const struct diag *diag)
{
	return diag->warnings;
}

static void draw_bar(const char *what, u64 done, u64 total)
{
	double share = total ? MIN((double)done / total, 1.0) : 0;

	fprintf(stderr, "\r%s", what);
	if (total) {
		fputs(" [", stderr);
		for (int i = 0; i < BAR_WIDTH; i++)
			fputc(i < share * BAR_WIDTH ? '#' : '.', stderr);
		fprintf(stderr, "] %3.0f%%", share * 100);
	} else {
		fprintf(stderr, " %" PRIu64, done);
	}
	fputs("\033[K", stderr);
}

void diag__progress(struct diag *diag, const char *what, u64 done, u64 total)
{
	s64 now;

	if (!diag || !diag->terminal)
		return;
	now = g_get_monotonic_time();
	pthread_mutex_lock(&diag->lock);
	if (!diag->next_draw_us)
		diag->next_draw_us = now + BAR_DELAY_US;
	if (now >= diag->next_draw_us) {
		draw_bar(what, done, total);
		diag->bar_shown = true;
		diag->next_draw_us = now + BAR_REDRAW_US;
	}
	pthread_mutex_unlock(&diag->lock);
}

void diag__progress_end(struct diag *diag)
{
	if (!diag)
		return;
	pthread_mutex_lock(&diag->lock);
	erase_bar(diag);
	pthread_mutex_unlock(&diag->lock);
}
