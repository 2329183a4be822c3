-- Calls C, the FFI and a coroutine from Lua. The arguments are the seconds, and "off" for no traces.
local ffi = require("ffi")
ffi.cdef("double erf(double); int usleep(int);")
if arg[2] == "off" then jit.off() end

local function compute(n)
	local sum = 0
	for i = 1, n do sum = sum + i % 7 * 0.5 end -- computes
	return sum
end

local function through_ffi(n)
	local sum = 0
	for i = 1, n do sum = sum + ffi.C.erf(i / n) end -- calls erf
	return sum
end

local function sort(...)
	local list = {}
	for i = 1, ... do list[i] = i * 7919 % 1009 end
	table.sort(list, function(a, b) return a < b end) -- sorts
	return list
end

local resume = coroutine.wrap(function()
	while true do
		local ok = pcall(compute, 30000) -- in the coroutine
		coroutine.yield(ok)
	end
end)

local function main()
	resume() -- resumes
	through_ffi(2000)
	sort(300)
end

ffi.C.usleep(100000) -- gives a recorder on a busy machine the time to find the interpreter
while os.clock() < tonumber(arg[1]) do main() end
