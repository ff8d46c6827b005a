-- The files in this folder make one script, so that different operations can share a round trip. It is this file,
-- start.lua, ledger.lua where that is needed, and batch.lua.
--
-- Redis runs a script from the top each time, and each function that it defines costs as much as a quick command. So
-- the other files are included just where they are needed, and some in several places. LockScript.java does that.
-- It also fills in the other names in dollar signs, as ServerScripts.java does for each server.
--
-- The script uses only what Redis 6.0 has, and Lua that means the same in 5.1 and 5.4. There `/` gives a float, which
-- `..` shows, and `math.max` compares strings as text.

local call, unpack = redis.call, table.unpack or unpack
local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

-- The keys of the operation that is running, which start.lua or batch.lua sets.
local lock, queue, record, fence, shares, waits, released
local once_key

-- The second copy of every lock, where the server can evict. See ledger.lua.
local ledger

-- See numbers.lua, clock.lua and expected.lua.
local decimal, reserve_tokens, clock, expected
