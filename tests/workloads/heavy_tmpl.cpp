// Run: g++ -O2 -c heavy_tmpl.cpp -o /dev/null  (the compiler is the workload: multi-process, deep
// stacks; -DN=k scales it)
#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>
#ifndef N
#define N 6
#endif
template <int I> struct Tag {
	int v;
	bool operator<(const Tag &o) const
	{
		return v * (I + 1) < o.v;
	}
};
template <int I> long work(int n)
{
	std::map<Tag<I>, std::vector<std::variant<Tag<I>, std::string>>> m;
	std::vector<Tag<I>> v;
	for (int i = 0; i < n; i++) {
		m[{ i }].emplace_back(std::to_string(i));
		v.push_back({ n - i });
	}
	std::sort(v.begin(), v.end());
	if constexpr (I > 0)
		return m.size() + v[0].v + work<I - 1>(n);
	else
		return m.size();
}
long entry(int n)
{
	return work<N>(n);
}
