-- Reports on the server that really runs scripts, whatever a proxy in front of it says. KEYS: the witness, the ledger.
-- Reply: the time in milliseconds, the witness, the ledger's size, the server's identity, the uptime in seconds.
local time = redis.call('TIME')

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
  time[1] * 1000 + math.floor(time[2] / 1000),
  redis.call('GET', KEYS[1]) or '',
  redis.call('ZCARD', KEYS[2]),
  run and run .. (id('replication', 'master_replid2', '/') or '') or '',
  tonumber(info('server', 'uptime_in_seconds:(%d+)')) or 0
}
