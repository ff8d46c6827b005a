-- Replaces the witness, unless it has changed. KEYS: the witness, the ledger.
-- ARGV: the server time after which this must not run, the old witness and the new one. To stamp the ledger as well,
-- the epoch and whether the ledger was found to exist.
local time = redis.call('TIME')
if time[1] * 1000 + time[2] / 1000 > tonumber(ARGV[1]) or (redis.call('GET', KEYS[1]) or '') ~= ARGV[2] then
  return {0}
elseif ARGV[4] and redis.call('EXISTS', KEYS[2]) ~= tonumber(ARGV[5]) then
  return {0}
end
redis.call('DEL', KEYS[1]) -- First, because at maxmemory a script may not start with a write that allocates.
redis.call('SET', KEYS[1], ARGV[3])
if ARGV[4] then
  redis.call('ZADD', KEYS[2], '0', '\255' .. ARGV[4])
end
return {1}
