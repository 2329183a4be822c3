// SPDX-License-Identifier: GPL-2.0-only
// Every shape of frame, for single-stepping. The argument is the number of rounds.
#include <algorithm>
#include <alloca.h>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <map>
#include <regex.h>
#include <stdexcept>
#include <string>
#include <sys/mman.h>

#define OWN_FRAME __attribute__((noipa))

static volatile long sink;
static jmp_buf escape;

extern "C" {
void by_expression(void (*callback)(long), long argument);
void from_rbx(void (*callback)(long), long argument);
void return_in_register(void);
long without_table(long argument);
void without_table_framed(void (*callback)(long), long argument);
}

#define BEGIN(name) ".globl " #name "; .type " #name ", @function; " #name ":\n"
#define END(name) ".size " #name ", . - " #name "\n"

// clang-format off
asm(".text\n"
    // The CFA is *(rsp + 8) + 8, as in OpenSSL's assembly.
    BEGIN(by_expression) ".cfi_startproc\n"
    "mov %rsp, %rax; .cfi_def_cfa_register rax\n"
    "sub $64, %rsp; and $-64, %rsp; mov %rax, 8(%rsp)\n"
    ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
    "mov %rdi, %rax; mov %rsi, %rdi; call *%rax\n"
    "mov 8(%rsp), %rsp; .cfi_def_cfa_register rsp\n"
    "ret; .cfi_endproc\n" END(by_expression)

    BEGIN(from_rbx) ".cfi_startproc\n"
    "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset rbx, -16\n"
    "mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
    "and $-128, %rsp; mov %rdi, %rax; mov %rsi, %rdi; call *%rax\n"
    "mov %rbx, %rsp; .cfi_def_cfa_register rsp\n"
    "pop %rbx; .cfi_adjust_cfa_offset -8\n"
    "ret; .cfi_endproc\n" END(from_rbx)

    BEGIN(return_in_register) ".cfi_startproc\n"
    "mov (%rsp), %rdi; .cfi_register rip, rdi\n"
    "movq $0, (%rsp); mov %rdi, (%rsp); .cfi_offset rip, -8\n"
    "ret; .cfi_endproc\n" END(return_in_register)

    // It uses rbp as an ordinary register.
    BEGIN(without_table)
    "push %rbp; push %rbx; sub $40, %rsp; mov $3, %ebp\n"
    "1: add %rbp, %rdi; dec %ebp; jnz 1b\n"
    "mov %rdi, %rax; add $40, %rsp; pop %rbx; pop %rbp; ret\n" END(without_table)

    BEGIN(without_table_framed)
    "push %rbp; mov %rsp, %rbp; sub $32, %rsp\n"
    "mov %rdi, %rax; mov %rsi, %rdi; call *%rax\n"
    "leave; ret\n" END(without_table_framed));
// clang-format on

static OWN_FRAME void touch(volatile char *bytes, long size)
{
	bytes[0] = 1;
	bytes[size - 1] = 2;
}

static OWN_FRAME void with_alloca(long size)
{
	touch(static_cast<char *>(alloca(size)), size);
	sink = without_table(size);
}

static OWN_FRAME void realigned(long size)
{
	alignas(64) char bytes[64];

	touch(bytes, sizeof(bytes));
	with_alloca(size);
}

static OWN_FRAME void realigned_with_alloca(long size)
{
	alignas(64) char bytes[64];

	touch(bytes, sizeof(bytes));
	touch(static_cast<char *>(alloca(size)), size);
	realigned(size);
}

static __attribute__((cold, noinline)) void complain(long value)
{
	char text[64];

	sink = snprintf(text, sizeof(text), "%ld %f %s", value, value / 3.0, "cold");
}

static OWN_FRAME void split_cold(long value)
{
	if (value % 2) {
		complain(value);
		sink = strtol("12", nullptr, 10);
	}
	sink = value;
}

static OWN_FRAME void thrower(long depth)
{
	std::string guard(40, 'x');

	if (!depth)
		throw std::runtime_error(guard);
	thrower(depth - 1);
	sink = guard.size();
}

static OWN_FRAME void catcher()
{
	try {
		thrower(2);
	} catch (const std::exception &error) {
		sink = strlen(error.what());
	}
}

[[noreturn]] static OWN_FRAME void never_returns()
{
	longjmp(escape, 1);
}

static OWN_FRAME void ends_in_call()
{
	sink = 1;
	never_returns();
}

static OWN_FRAME void jumps_out()
{
	if (!setjmp(escape))
		ends_in_call();
}

static OWN_FRAME void on_signal(int number)
{
	realigned(number);
	if (number == SIGUSR1)
		raise(SIGUSR2);
	sink = number;
}

alignas(4096) static char guarded[4096];

// The signal arrives at its first instruction, where pc - 1 is in another function.
static OWN_FRAME void faults_at_once(volatile char *page)
{
	*page = 1;
}

static void mend_fault(int)
{
	mprotect(guarded, sizeof(guarded), PROT_WRITE);
}

static int compare(const void *a, const void *b)
{
	return strcmp(static_cast<const char *>(a), static_cast<const char *>(b));
}

static OWN_FRAME void use_libc(long round)
{
	std::map<std::string, double> numbers;
	char words[16][24];
	timespec now;
	regex_t pattern;

	for (int i = 0; i < 16; i++)
		snprintf(words[i], sizeof(words[i]), "%.5g", (i * 37 % 16 + round) / 7.0);
	qsort(words, 16, sizeof(words[0]), compare);
	for (const char *word : words)
		numbers[word] = strtod(word, nullptr);
	regcomp(&pattern, "^[0-9]+(\\.[0-9]*)?$", REG_EXTENDED);
	sink = regexec(&pattern, words[3], 0, nullptr, 0);
	regfree(&pattern);
	clock_gettime(CLOCK_MONOTONIC, &now);
}

static OWN_FRAME void run_round(long round)
{
	realigned_with_alloca(round + 8);
	by_expression(with_alloca, 24);
	from_rbx(split_cold, round);
	return_in_register();
	without_table_framed(realigned, 16);
	catcher();
	jumps_out();
	raise(SIGUSR1);
	mprotect(guarded, sizeof(guarded), PROT_NONE);
	faults_at_once(guarded);
	use_libc(round);
}

int main(int argc, char **argv)
{
	signal(SIGSEGV, mend_fault);
	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, on_signal);
	if (argc > 2)
		dlclose(dlopen(argv[2], RTLD_LAZY));
	for (long round = 0; round < atol(argv[1]); round++)
		run_round(round);
	return 0;
}
