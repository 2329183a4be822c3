// SPDX-License-Identifier: GPL-2.0-only
#include "arch/arch.h"

#include <string.h>

#if defined __x86_64__
#define HOST_NAME "x86_64"
#elif defined __aarch64__
#define HOST_NAME "aarch64"
#elif defined __s390x__
#define HOST_NAME "s390x"
#else
#define HOST_NAME ""
#endif

static const struct {
	const char *name;
	const struct arch *arch;
} known[] = {
	{ "x86_64", &arch_x86_64 },    { "aarch64", &arch_arm64 }, { "arm64", &arch_arm64 },
	{ "aarch64_be", &arch_arm64 }, { "s390x", &arch_s390x },
};

const struct arch *arch__find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(known[i].name, name ?: HOST_NAME))
			return known[i].arch;
	return NULL;
}

const struct arch *arch__from_elf(u16 machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].arch->elf_machine == machine)
			return known[i].arch;
	return NULL;
}

u64 arch__host_signature_mask(void)
{
#ifdef __aarch64__
	/* Bit 55 is clear in a user address. The hint is xpaclri, which older CPUs ignore. */
	const u64 highest = UINT64_MAX >> 9;
	u64 stripped;

	asm("mov x30, %1; hint #7; mov %0, x30" : "=r"(stripped) : "r"(highest) : "x30");
	return highest ^ stripped;
#else
	return 0;
#endif
}
