// SPDX-License-Identifier: GPL-2.0-only
// Many kinds of inlined function, with no header to slow the many builds that tests make.
extern "C" int puts(const char *);

namespace shapes
{
volatile long sink;

template <typename T, int N> struct Grid {
	T cells[N];

	T &operator[](int i)
	{
		return cells[i % N];
	}
	template <typename F> void each(F visit)
	{
		for (int i = 0; i < sink; i++)
			visit((*this)[i]);
	}
};

template <typename T> inline T twice(T value)
{
	if (__builtin_expect(sink == 99, 0))
		puts("rare");
	return value + sink * value;
}

template <typename T> __attribute__((noinline)) long total(T seed)
{
	struct Local {
		__attribute__((noinline)) static long apart(long value)
		{
			return twice(twice(value));
		}
	};
	Grid<T, 7> grid = {};

	grid.each([&](T &cell) { cell = twice(seed++); });
	grid.each([&](T &cell) { sink += Local::apart(twice(cell)); });
	return grid[sink];
}
} // namespace shapes

int main(int count, char **)
{
	return shapes::total<int>(count) + shapes::total<long>(count) + shapes::twice(count);
}
