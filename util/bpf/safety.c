// SPDX-License-Identifier: GPL-2.0-only
/*
 * From Linux 5.19, hardened usercopy takes vmap_area_lock to check a buffer that came from vmalloc.
 * copy_from_user_nofault() made that check in interrupts too, so a sample that interrupted the
 * lock's holder would spin for ever. Commit d319f344561d ended that in 6.4, 6.3.10 and 6.1.36.
 */
#include "util/bpf/safety.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define NEVER_FIXED UINT_MAX

static const struct affected_series {
	const char *prefix;
	unsigned int first_fixed;
} affected[] = {
	{ "5.19.", NEVER_FIXED }, { "6.0.", NEVER_FIXED }, { "6.1.", 36 },
	{ "6.2.", NEVER_FIXED },  { "6.3.", 10 },
};

/*
 * Debian calls every 6.1 kernel 6.1.0, and so does Ubuntu. The real number is the one that follows
 * the series in @details. Without it the kernel counts as the first of its series.
 */
static unsigned long stable_number(const char *series, const char *release, const char *details)
{
	unsigned long number = strtoul(release + strlen(series), NULL, 10);
	g_auto(GStrv) words = g_strsplit_set(details, " :(\n", 0);

	for (char **word = words; *word && !number; word++)
		if (g_str_has_prefix(*word, series))
			number = strtoul(*word + strlen(series), NULL, 10);
	return number;
}

bool bpf_safety__check_release(const char *release, const char *details, GError **err)
{
	for (size_t i = 0; i < ARRAY_SIZE(affected); i++) {
		const char *series = affected[i].prefix;
		unsigned long number;

		if (!g_str_has_prefix(release, series))
			continue;
		number = stable_number(series, release, details);
		if (number < affected[i].first_fixed)
			return fail(
				err,
				"Linux %s%lu can lock up when BPF reads a program's memory in an interrupt (copy_from_user_nofault): it is fixed in 6.1.36, 6.3.10 and 6.4",
				series, number);
	}
	return true;
}

bool bpf_safety__check(GError **err)
{
	g_autofree char *signature = NULL, *details = NULL;
	struct utsname names;

	uname(&names);
	/* Debian's real version is in uname -v, and Ubuntu's is in this file. */
	g_file_get_contents("/proc/version_signature", &signature, NULL, NULL);
	details = g_strconcat(names.version, " ", signature, NULL);
	return bpf_safety__check_release(names.release, details, err);
}
