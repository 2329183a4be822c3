// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/fallback.h"

#include <errno.h>
#include <time.h>

/* As in perf, the kernel's newest feature goes first, and what depends on the PMU goes last. */
enum setting {
	SETTING_VECTOR_LENGTH,
	SETTING_LOST_COUNT,
	SETTING_BUILD_ID,
	SETTING_KSYMBOL,
	SETTING_EXCLUDE_GUEST,
	SETTING_PMU_IN_CONFIG,
	NR_SETTINGS
};

#define BIT(setting) (1U << (setting))
/* AArch64 gives this register from Linux 6.1 on, with SVE, and for a CPU's own PMU alone. */
#define REGISTER_VG (UINT64_C(1) << 46)

static unsigned int settings_of(const struct perf_event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return !!(attr->sample_regs_user & REGISTER_VG) << SETTING_VECTOR_LENGTH |
	       !!(attr->read_format & PERF_FORMAT_LOST) << SETTING_LOST_COUNT |
	       attr->build_id << SETTING_BUILD_ID | attr->ksymbol << SETTING_KSYMBOL |
	       attr->exclude_guest << SETTING_EXCLUDE_GUEST |
	       (is_generic && attr->config >> PERF_PMU_TYPE_SHIFT) << SETTING_PMU_IN_CONFIG;
}

static struct perf_event_attr without(struct perf_event_attr attr, unsigned int settings)
{
	if (settings & BIT(SETTING_VECTOR_LENGTH))
		attr.sample_regs_user &= ~REGISTER_VG;
	if (settings & BIT(SETTING_LOST_COUNT))
		attr.read_format &= ~PERF_FORMAT_LOST;
	attr.build_id &= !(settings & BIT(SETTING_BUILD_ID));
	attr.ksymbol &= !(settings & BIT(SETTING_KSYMBOL));
	attr.exclude_guest &= !(settings & BIT(SETTING_EXCLUDE_GUEST));
	if (settings & BIT(SETTING_PMU_IN_CONFIG))
		attr.config &= PERF_HW_EVENT_MASK;
	return attr;
}

/* The settings that can be the cause of the error @code. */
static unsigned int suspects(const struct fallback *fallback, int code)
{
	const struct event_spec *spec = fallback->spec;
	unsigned int settings = BIT(SETTING_VECTOR_LENGTH) | BIT(SETTING_LOST_COUNT) |
				BIT(SETTING_BUILD_ID) | BIT(SETTING_KSYMBOL);

	/* Older Arm kernels take no PMU in the config. There the event's CPU chooses the PMU. */
	if (code == ENOENT)
		return spec && spec->cpus ? BIT(SETTING_PMU_IN_CONFIG) : 0;
	if (code == EOPNOTSUPP)
		return BIT(SETTING_VECTOR_LENGTH);
	if (!spec || !spec->guests_given)
		settings |= BIT(SETTING_EXCLUDE_GUEST);
	return code == EINVAL ? settings : 0;
}

static int open_without(const struct fallback *fallback, const struct perf_event_attr *attr,
			unsigned int settings)
{
	struct perf_event_attr reduced = without(*attr, settings);

	return fallback->open(&reduced, fallback->context);
}

/* The kernel does not say which setting it refused, so each is tried again once the event opens. */
static int open_with_fewest_dropped(const struct fallback *fallback, struct perf_event_attr *attr)
{
	unsigned int dropped = 0, left;
	int code;

	while ((code = open_without(fallback, attr, dropped))) {
		left = settings_of(attr) & suspects(fallback, code) & ~dropped;
		if (!left)
			return code;
		dropped |= left & -left;
	}
	for (enum setting setting = 0; setting < NR_SETTINGS; setting++) {
		unsigned int fewer = dropped & ~BIT(setting);

		if (fewer && fewer != dropped && !(code = open_without(fallback, attr, fewer)))
			dropped = fewer;
	}
	if (code && (code = open_without(fallback, attr, dropped)))
		return code;
	*attr = without(*attr, dropped);
	return 0;
}

/* On AMD, a precise event that IBS does not have gives ENOENT. */
static bool may_be_too_precise(int code)
{
	return code == EOPNOTSUPP || code == EINVAL || code == ENOENT;
}

int fallback__open(const struct fallback *fallback, struct perf_event_attr *attr)
{
	bool any_precision = fallback->spec && fallback->spec->precise_max;
	struct perf_event_attr tried = *attr;
	int code;

	while ((code = open_with_fewest_dropped(fallback, &tried))) {
		if (!any_precision || !tried.precise_ip || !may_be_too_precise(code))
			return code;
		tried.precise_ip--;
	}
	*attr = tried;
	return 0;
}

/* Few stacks need the vector length, and one that lacks it is reported as cut. */
void fallback__warn(struct diag *diag, const char *event, const struct perf_event_attr *wanted,
		    const struct perf_event_attr *opened)
{
	unsigned int dropped = settings_of(wanted) & ~settings_of(opened);

	if (dropped & BIT(SETTING_LOST_COUNT))
		diag__warn(
			diag,
			"this kernel lacks PERF_FORMAT_LOST (Linux 6.0), so samples that are lost at the very end are not counted");
	if (dropped & BIT(SETTING_BUILD_ID))
		diag__warn(
			diag,
			"this kernel puts no build_id into mappings (Linux 5.12), so the ids are read from the files");
	if (dropped & BIT(SETTING_KSYMBOL))
		diag__warn(
			diag,
			"this kernel sends no ksymbol records (Linux 5.1), so new BPF programs have no names");
	if (dropped & BIT(SETTING_EXCLUDE_GUEST))
		diag__warn(diag,
			   "%s: its PMU refuses exclude_guest, so it also samples virtual machines",
			   event);
	if (opened->precise_ip < wanted->precise_ip)
		diag__warn(diag, "%s: precise_ip is %u of 3, which is the most that its PMU allows",
			   event, (unsigned int)opened->precise_ip);
}

const char *fallback__refused_clock(const struct fallback *fallback,
				    const struct perf_event_attr *attr)
{
	static const char *const not_nmi_safe[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	const char *name =
		(u32)attr->clockid < ARRAY_SIZE(not_nmi_safe) ? not_nmi_safe[attr->clockid] : NULL;
	struct perf_event_attr safe = *attr;

	safe.clockid = CLOCK_MONOTONIC;
	return attr->use_clockid && name && !fallback__open(fallback, &safe) ? name : NULL;
}
