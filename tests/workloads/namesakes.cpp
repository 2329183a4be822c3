// SPDX-License-Identifier: GPL-2.0-only
// Functions whose names are alike, and inlined copies of them. It is never run.
#define APART __attribute__((noipa))
#define INLINED __attribute__((always_inline, used)) inline

volatile int sink;

INLINED void step()
{
	sink += 3;
}

namespace job
{
INLINED void prepare()
{
	step();
	sink *= 5;
}

APART void run()
{
	prepare();
	sink -= 7;
}

APART void start()
{
	sink ^= 11;
	step();
}
} // namespace job

namespace queue
{
APART void start()
{
	job::prepare();
	sink |= 13;
}
} // namespace queue

APART void run()
{
	sink &= 17;
}

extern "C" APART void nameless()
{
	sink <<= 2;
}

int main()
{
	step();
	return sink;
}
