// SPDX-License-Identifier: GPL-2.0-only
#include "util/sframe/format.h"

#include <elf.h>

static const struct sframe_abi abis[] = {
	{ SFRAME_AARCH64_BE, EM_AARCH64, .big_endian = true, .sp = 31, .fp = 29 },
	{ SFRAME_AARCH64_LE, EM_AARCH64, .sp = 31, .fp = 29 },
	{ SFRAME_AMD64, EM_X86_64, .sp = 7, .fp = 6, .fixed_ra = -8 },
	{ SFRAME_S390X, EM_S390, .big_endian = true, .sp = 15, .fp = 11 },
};

const struct sframe_abi *sframe_abi__from_id(u8 id)
{
	return id && id <= ARRAY_SIZE(abis) ? &abis[id - 1] : NULL;
}

const struct sframe_abi *sframe_abi__from_elf(u16 machine, bool big_endian)
{
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		if (abis[i].elf_machine == machine && abis[i].big_endian == big_endian)
			return &abis[i];
	return NULL;
}
