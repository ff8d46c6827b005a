-- The files in this folder are joined into one script, so that different operations can share a round trip.
-- It uses only what Redis 6.0 has, and Lua that means the same in 5.1 and 5.4. There `/` gives a float, which `..` shows,
-- and `math.max` compares strings as text.
-- Names in dollar signs are filled in by LockScript.java, and by ServerScripts.java for each server.
-- As variables they would cost time whenever the script runs.

local call, unpack = redis.call, table.unpack or unpack
local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

-- Answers 2 if this very call has run before. The key has the time of the first run, and lasts until its deadline.
local function once(key)
  return call('SET', key, time[1] .. ('00000' .. time[2]):sub(-6), 'NX', 'PX', ('%d'):format(ARGV[1] - now + 1)) and 1 or 2
end

-- Each operation is a function in `ops`. batch.lua points these names at its keys before calling it.
local lock, queue, record, fence, shares, waits, released
local ops, once_key

-- Each is set while that key is known to be absent, which saves a call.
local no_queue, no_record

-- Set if every queue is likely to exist. The long way is right either way, so that saves a call too.
local contended

-- The second copy of every lock, where the server can evict. See ledger.lua.
local ledger

-- Redis runs a script from the top each time, and defining a function costs time. So the files that quick.lua
-- does not need are wrapped in two functions, which are called on first use. The first has all that a contended mutex needs.
local define_queueing, define_the_rest

-- A proxy, or a client that reconnects by itself, can put another server behind a connection without a sign.
local expected
local function is_expected_server()
  if expected == nil then
    local text = $INFO$
    expected = $NAMES_THE_SERVER$
  end
  return expected
end

-- Lua's own conversions round numbers of this size.
local function decimal(number)
  return string.format('%.0f', number)
end

-- The time in microseconds, as text.
local clock_text
local function clock()
  clock_text = clock_text or time[1] .. ('00000' .. time[2]):sub(-6)
  return clock_text
end

-- Reserves `count` fencing tokens and returns the first. The clock carries them over a lost counter, and the counter
-- over a clock that stepped back: it lives until a minute after the clock has passed it. If both happen at once,
-- the floor does it.
local function reserve_tokens(count)
  local previous = redis.pcall('SET', fence, count == '1' and clock() or decimal(micros + count - 1), 'PX', '60000', 'GET')
  local written = type(previous) ~= 'table' -- Redis 6.0 cannot do both in one command.
  previous = tonumber(written and previous or not written and call('GET', fence)) or 0
  if written and previous < micros and $TOKEN_FLOOR$ < micros then
    return micros
  end
  local first = math.max(previous + 1, micros, $TOKEN_FLOOR$)
  local last = first + count - 1
  call('SET', fence, decimal(last), 'PX', decimal((last - micros) / 1000 + 60000))
  return first
end
