-- What the scripts that look at a server start with. They report on the server that really runs scripts, whatever a
-- proxy in front of it says. KEYS: the recovery record, the member list, the ledger and its index. 
-- ServerScripts.java declares the constants that it shares with them: GRACE and BELIEF in milliseconds, and some codes.
local record, members, ledger = KEYS[1], KEYS[2], KEYS[3]
local call, unpack = redis.call, table.unpack or unpack

-- A replica refuses this write, and a server at maxmemory lets a script go on once it has written.
if members then
  call('ZREM', members, '')
end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Lua's own conversions round numbers of this size.
local function decimal(number)
  return string.format('%.0f', number)
end

-- Returns a field of INFO, or nothing where the server will not say.
local sections = {}
local function info(section, field)
  if not sections[section] then
    local text = redis.pcall('INFO', section)
    sections[section] = type(text) == 'string' and text or ''
    sections.refusal = type(text) == 'table' and text.err or nil
  end
  local _, last = sections[section]:find('\n' .. field .. ':', 1, true)
  return last and sections[section]:match('^[^\r\n]*', last + 1)
end

-- An id of zeros is no id.
local function id(section, field)
  local value = info(section, field) or ''
  return value:find('[^0]') and value:match('^%x+$') or ''
end

-- Returns a Cluster node's id, or nothing, and the rest of its own line in CLUSTER NODES.
local function own_node()
  local text = redis.pcall('CLUSTER', 'NODES')
  local node, line = (type(text) == 'string' and text or ''):match('(%x+) %S+ myself,([^\n]*)')
  return node or '', line
end

-- A replica can be set up to accept writes.
local role = info('replication', 'role') or ''
if members and (role == 'slave' or role == 'replica') then
  return redis.error_reply('READONLY it is a replica')
end
