// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/bpf/safety.h"

static const struct {
	const char *release;
	const char *details;
	/* The version that the refusal names, or NULL if the kernel is safe. */
	const char *refused_as;
} kernels[] = {
	{ "5.18.19", "#1 SMP" },
	{ "5.19.17", "#1 SMP", "5.19.17" },
	{ "6.0.19", "#1 SMP", "6.0.19" },
	{ "6.1.35-arch1-1", "#1 SMP", "6.1.35" },
	{ "6.1.36", "#1 SMP" },
	{ "6.2.16-3-pve", "#1 SMP PREEMPT_DYNAMIC PVE 6.2.16-3 (2023-06-17T05:58Z)", "6.2.16" },
	{ "6.3.9-200.fc38.x86_64", "#1 SMP", "6.3.9" },
	{ "6.3.10", "#1 SMP" },
	{ "6.4.0", "#1 SMP" },
	{ "6.10.0", "#1 SMP" },
	{ "6.12.5+deb13-amd64", "#1 SMP Debian 6.12.5-1" },
	{ "6.1.27-43.48.amzn2023.x86_64", "#1 SMP", "6.1.27" },
	{ "6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)", "6.1.27" },
	{ "6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)" },
	{ "6.1.0-0.deb11.7-arm64", "#1 SMP Debian 6.1.20-2~bpo11+1 (2023-04-23)", "6.1.20" },
	{ "6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1 (2023-11-24)" },
	{ "6.1.0-1014-oem", "#14-Ubuntu SMP Ubuntu 6.1.0-1014.14-oem 6.1.29\n", "6.1.29" },
	{ "6.1.0-1036-oem", "#36-Ubuntu SMP Ubuntu 6.1.0-1036.36-oem 6.1.76\n" },
	{ "6.2.0-39-generic", "#40~22.04.1-Ubuntu SMP Ubuntu 6.2.0-39.40-generic 6.2.16\n",
	  "6.2.16" },
	{ "6.1.0-99-custom", "#1 SMP built by 16.1.99", "6.1.0" },
	{ "6.1.20", "#1 SMP on a 6.1.99 builder", "6.1.20" },
};

Test(bpf_safety, knows_the_version_behind_a_release)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		g_autofree char *start = g_strconcat("Linux ", kernels[i].refused_as, " can", NULL);
		g_autoptr(GError) err = NULL;
		bool safe = bpf_safety__check_release(kernels[i].release, kernels[i].details, &err);

		cr_assert_eq(safe, !kernels[i].refused_as, "%s", kernels[i].release);
		cr_assert(safe || g_str_has_prefix(err->message, start), "%s", kernels[i].release);
	}
}
