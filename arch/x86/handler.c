// SPDX-License-Identifier: GPL-2.0-only
/* Finds the instructions with which libgcc enters an exception's handler. */
#include <string.h>

#include "arch/x86/x86.h"

/*
 * The overwriting starts after a result is compared with _URC_INSTALL_CONTEXT, which is 7. It ends
 * with "mov %rcx, %rsp", followed by either "ret" or "pop %rcx; jmp *%rcx".
 */
void x86__find_handler_entry(const struct machine_code *function, struct code_range *ranges)
{
	static const u8 compare[] = { 0x83, 0xf8, 0x07 }, leave[] = { 0x48, 0x89, 0xcc };
	static const u8 jump[] = { 0x59, 0xff, 0xe1 };
	const u8 *start = function->bytes.data, *end = start + function->bytes.size;
	const u8 *last = memmem(start, end - start, leave, sizeof(leave));
	const u8 *first = last ? memmem(start, last - start, compare, sizeof(compare)) : NULL;

	if (!first)
		return;
	last += sizeof(leave);
	if (last < end && *last == 0xc3)
		last++;
	else if ((size_t)(end - last) >= sizeof(jump) && !memcmp(last, jump, sizeof(jump)))
		last += sizeof(jump);
	else
		return;
	ranges[0] = (struct code_range){ function->address + (first - start),
					 function->address + (last - start) };
}
