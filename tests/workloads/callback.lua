-- C calls back into Lua through the FFI. The argument is the seconds to run for.
local ffi = require("ffi")
ffi.cdef("void qsort(void *, size_t, size_t, int (*)(const int *, const int *));")

local compare = ffi.cast("int (*)(const int *, const int *)", function(a, b)
	local sum = 0
	for i = 1, 20 do sum = sum + i % 7 end
	return a[0] - b[0]
end)

local function sort(n)
	local list = ffi.new("int[?]", n)
	for i = 0, n - 1 do list[i] = i * 7919 % 1009 end
	ffi.C.qsort(list, n, 4, compare)
end

while os.clock() < tonumber(arg[1]) do sort(1000) end
