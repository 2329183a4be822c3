// SPDX-License-Identifier: GPL-2.0-only
/* Recognises the outermost frames of threads and fibers in code that has no unwind table. */
#include <string.h>

#include "arch/x86/x86.h"

#define MAX_INSTRUCTIONS 12
#define SYS_EXIT 60
#define SYSCALL "\x0f\x05"
/* "test %rax,%rax; jl; je" is the longest way from clone's system call to the child's code. */
#define MAX_CLONE_BRANCHES_SIZE 7
#define ENDBR "\xf3\x0f\x1e\xfa"

#define starts_with(code, address, text) has_bytes(code, address, text, sizeof(text) - 1)

static bool has_bytes(const struct machine_code *code, u64 address, const char *bytes, size_t size)
{
	u64 offset = address - code->address;

	return offset < code->bytes.size && size <= code->bytes.size - offset &&
	       !memcmp(code->bytes.data + offset, bytes, size);
}

/* glibc's __start_context may come right after a call that never returns. */
static bool is_end_of_context(const struct machine_code *code, u64 address)
{
	if (starts_with(code, address, ENDBR))
		address += strlen(ENDBR);
	return starts_with(code, address, "\x48\x89\xdc\x48\x8b\x3c\x24");
}

/* This is exit(main()), or pthread_exit(start()), if the second call never returns. */
static bool passes_result_on(const struct machine_code *code, u64 address)
{
	return x86__follows_indirect_call(code, address) &&
	       (starts_with(code, address, "\x89\xc7\xe8") ||
		starts_with(code, address, "\x48\x89\xc7\xe8") ||
		starts_with(code, address, "\x48\x63\xf8\xe8"));
}

enum stack_end x86__stack_end(const struct machine_code *code, u64 address, bool may_return)
{
	struct x86_instruction instruction;
	bool names_exit = false;

	if (is_end_of_context(code, address))
		return STACK_WAS_MADE;
	if (!may_return && passes_result_on(code, address))
		return STACK_ENDS;
	for (int i = 0; i < MAX_INSTRUCTIONS && x86__decode(code, address, &instruction); i++) {
		if (instruction.opcode == (X86_0F | 0x05) && names_exit)
			return STACK_ENDS;
		if (instruction.flow != X86_NEXT)
			return instruction.flow == X86_TRAP ? STACK_MAY_END : STACK_GOES_ON;
		if (instruction.opcode == 0xb0 || instruction.opcode == 0xb8)
			names_exit = !instruction.reg && instruction.immediate == SYS_EXIT;
		address += instruction.size;
	}
	return STACK_GOES_ON;
}

/* Follows the branches after a system call as for a result of 0. Returns 0 for other code. */
static u64 where_zero_leads(const struct machine_code *code, u64 start, u64 *end)
{
	/* glibc has "test %rax,%rax; jl; je", and musl has "test %eax,%eax; jne". */
	if (starts_with(code, start, "\x48\x85\xc0\x7c") && starts_with(code, start + 5, "\x74") &&
	    starts_with(code, start + 7, "\xc3")) {
		*end = start + 7;
		return *end + (s8)code->bytes.data[start + 6 - code->address];
	}
	*end = start + 4;
	return starts_with(code, start, "\x85\xc0\x75") ? *end : 0;
}

/* The ABI marks the outermost frame with "xor %ebp,%ebp". */
bool x86__may_start_thread(const struct machine_code *code, u64 address)
{
	for (u64 back = 0; back < MAX_CLONE_BRANCHES_SIZE; back++) {
		u64 start = address - back, end, child;

		if (!starts_with(code, start - strlen(SYSCALL), SYSCALL))
			continue;
		child = where_zero_leads(code, start, &end);
		if (child && address < end && starts_with(code, child, "\x31\xed"))
			return true;
	}
	return false;
}
