// Run: g++ -O2 -g -pthread mt_inline.cpp -o mt_inline && ./mt_inline [rounds=10]  (4 threads, heavy
// inlining, recursion, libc callback)
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>
#define INL static inline __attribute__((always_inline))
#define NOINL __attribute__((noinline))
INL unsigned long mix1(unsigned long x)
{
	return (x ^ (x >> 31)) * 0x9e3779b97f4a7c15ul;
}
INL unsigned long mix2(unsigned long x)
{
	return mix1(mix1(x) + 1);
}
INL unsigned long mix3(unsigned long x)
{
	return mix2(mix2(x) + 2);
}
NOINL double do_hash(int n)
{
	unsigned long h = 1;
	for (int i = 0; i < n; i++)
		h = mix3(h + i);
	return h & 1023;
}
NOINL double do_sort(int n)
{
	std::vector<unsigned long> v(n);
	for (int i = 0; i < n; i++)
		v[i] = mix2(i);
	std::sort(v.begin(), v.end());
	return v[n / 2] & 7;
}
NOINL double do_map(int n)
{
	std::unordered_map<std::string, int> m;
	for (int i = 0; i < n; i++)
		m["key-long-enough-" + std::to_string(mix1(i) % 5000)]++;
	return m.size();
}
static int cmp(const void *a, const void *b)
{
	return (int)(mix2(*(const int *)a) >> 40) - (int)(mix2(*(const int *)b) >> 40);
}
NOINL double do_qsort(int n)
{
	std::vector<int> v(n);
	std::iota(v.begin(), v.end(), 0);
	qsort(v.data(), n, sizeof(int), cmp);
	return v[0];
}
NOINL double do_rec(int d)
{
	if (!d) {
		double s = 0;
		for (int i = 1; i < 300000; i++)
			s += std::sin(i);
		return s;
	}
	volatile double r = do_rec(d - 1);
	return r + 1;
}
int main(int c, char **v)
{
	int rounds = c > 1 ? atoi(v[1]) : 10;
	double out[4] = {};
	std::vector<std::thread> ts;
	for (int t = 0; t < 4; t++)
		ts.emplace_back([&, t] {
			for (int r = 0; r < rounds; r++)
				out[t] += do_hash(1000000 + r) + do_sort(100000 + r) +
					  do_map(50000) + do_qsort(40000) + do_rec(20 + r % 2);
		});
	for (auto &t : ts)
		t.join();
	printf("%f\n", out[0] + out[1] + out[2] + out[3]);
}
