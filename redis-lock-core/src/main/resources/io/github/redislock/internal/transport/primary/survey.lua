-- Reports on the server that really runs scripts, whatever a proxy in front of it says. KEYS: the witness, the ledger.
-- Reply: the time in milliseconds, the witness, the ledger's size, the server's identity, the uptime in seconds,
-- and the count of evictions. That is read here so that a witness which is evicted later always raises it.
-- Where scripts may not read it, the time stands in, so that it always seems to have risen.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function info(section, pattern)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text:match(pattern) or nil
end

-- A digest, which a proxy has no reason to rewrite. An id of zeros is no id.
local function id(section, field, prefix)
  local value = info(section, field .. ':(%x*[1-9a-f]%x*)')
  return value and prefix .. redis.sha1hex(value):sub(1, 16)
end

local run = id('server', 'run_id', '')
return {
  now,
  redis.call('GET', KEYS[1]) or '',
  redis.call('ZCARD', KEYS[2]),
  run and run .. (id('replication', 'master_replid2', '/') or '') or '',
  tonumber(info('server', 'uptime_in_seconds:(%d+)')) or 0,
  tonumber(info('stats', 'evicted_keys:(%d+)')) or now
}
