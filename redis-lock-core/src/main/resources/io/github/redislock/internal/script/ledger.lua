-- The second copy of every lock, for a server that can evict. It is one sorted set with no TTL, which the volatile-*
-- policies never evict. If another policy does, the caller is told, and treats that like a restart.
--
-- All scores are zero, so that the members sort as text. Each is these fields, joined by the byte 255:
--   lock key, deadline, permits, owner                                for a share
--   lock key, deadline, '', owner, value, attempt, since, until       for a mutex
-- A member that starts with that byte names an epoch.
local name

local function entry(ends, ...)
  return table.concat({lock, decimal(tonumber(ends)), ...}, '\255')
end

local function fields(copy)
  local found = {}
  for field in (copy .. '\255'):gmatch('([^\255]*)\255') do
    found[#found + 1] = field
  end
  return unpack(found, 2)
end

-- Returns this lock's copies, the longest-lived first.
local function copies(limit)
  return call('ZRANGE', name, '(' .. lock .. '\255:', '(' .. lock .. '\255', 'BYLEX', 'REV', 'LIMIT', '0', limit)
end

-- Nothing in the ledger expires, so each addition looks at a few members somewhere and removes the dead ones.
local function add(copy)
  call('ZADD', name, '0', copy)
  local from = micros % call('ZCARD', name)
  for _, other in ipairs(call('ZRANGE', name, decimal(from), decimal(from + 3))) do
    if (tonumber(other:match('^[^\255]+\255(%d+)')) or now) < now then
      call('ZREM', name, other)
    end
  end
end

-- Returns false if the ledger has been evicted. Behind a proxy each slot has its own, and there is no `epoch`.
function ledger.open(key, epoch, witness)
  name = key
  call('ZREM', name, '') -- A full server lets a script go on once it has written, and locks are small.
  if epoch == '' then
    return true
  end
  call('GET', witness) -- Keeps it in use, so that it is no likelier to be evicted than the ledger.
  return call('ZSCORE', name, '\255' .. epoch)
end

function ledger.drop()
  for _, copy in ipairs(copies('-1')) do
    call('ZREM', name, copy)
  end
end

function ledger.copy_mutex(ends, ...)
  ledger.drop()
  add(entry(ends, '', ...))
end

function ledger.copy_share(owner, permits, old_ends, ends)
  if old_ends then
    call('ZREM', name, entry(old_ends, permits, owner))
  end
  if ends then
    add(entry(ends, permits, owner))
  end
end

local function restore_mutex(present, ends, owner, value, attempt, since, deadline)
  local ttl = decimal(ends - now + 1)
  if present and present ~= value then
    return ledger.drop() -- A client that keeps no ledger has taken it.
  elseif not present then
    call('SET', lock, value, 'PX', ttl)
  end
  if attempt ~= '' and call('EXISTS', record) == 0 then
    vouch(ttl, 'value', value, 'owner', owner, 'attempt', attempt, 'since', since, 'until', deadline)
  end
end

local function restore_shares(present, permits)
  if present and call('EXISTS', record, shares) == 2 then
    return
  elseif present and (not tonumber(present) or call('HGET', record, 'owner')) then
    return ledger.drop()
  end
  for _, copy in ipairs(copies('-1')) do
    local ends, size, owner = fields(copy)
    call('ZADD', shares, ends, owner)
    permits = tonumber(ends) >= now and tonumber(size) < tonumber(permits) and size or permits
  end
  cover_shares(permits)
end

local function restore(ends, permits, ...)
  if tonumber(ends) < now then
    return ledger.drop()
  end
  local present = redis.pcall('GET', lock)
  if permits == '' then
    restore_mutex(present, ends, ...)
  else
    restore_shares(present, permits)
  end
end

-- Returns `operation`, preceded by putting back whatever was evicted, so that no other code needs to know.
function ledger.before(operation)
  return function(...)
    local latest = copies('1')[1]
    if latest then
      restore(fields(latest))
    end
    return operation(...)
  end
end
