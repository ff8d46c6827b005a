-- The second copy of every lock, for a server that can evict. It is one sorted set with no TTL, which the volatile-*
-- policies never evict. If another policy does, the caller is told, and treats that like a restart.
--
-- All scores are zero, so that the members sort as text. Each is these fields, joined by the byte 255:
--   lock key, deadline, permits, owner                                for a share
--   lock key, deadline, '', owner, value, attempt, since, until       for a mutex
-- A member that starts with that byte names an epoch.
ledger = {}
local ledger_key
local growth = 0

local function add(ends, ...)
  growth = growth + call('ZADD', ledger_key, '0', table.concat({lock, ends, ...}, '\255'))
end

local function remove(copy)
  growth = growth - call('ZREM', ledger_key, copy)
end

-- Returns false if the ledger has been evicted. Behind a proxy each slot has its own, and there is no `epoch`.
function ledger.open(key, epoch, witness)
  ledger_key = key
  call('ZREM', key, '') -- A full server lets a script go on once it has written, and locks are small.
  if epoch == '' then
    return true
  end
  call('GET', witness) -- Keeps it in use, so that it is no likelier to be evicted than the ledger.
  return call('ZSCORE', key, '\255' .. epoch)
end

-- Returns this lock's copies, the longest-lived first.
function ledger.copies(limit)
  return call('ZRANGE', ledger_key, '(' .. lock .. '\255:', '(' .. lock .. '\255', 'BYLEX', 'REV', 'LIMIT', '0', limit)
end

function ledger.drop()
  for _, copy in ipairs(ledger.copies('-1')) do
    remove(copy)
  end
end

-- A key that was absent has no copy to `replace`, or it would have been put back.
function ledger.copy_mutex(replace, ends, ...)
  if replace then
    ledger.drop()
  end
  add(ends, '', ...)
end

function ledger.copy_share(owner, permits, old_ends, ends)
  if old_ends then
    remove(table.concat({lock, decimal(tonumber(old_ends)), permits, owner}, '\255'))
  end
  if ends then
    add(ends, permits, owner)
  end
end

-- Nothing in the ledger expires. So for each member that it gained, this looks at three somewhere and removes the dead.
function ledger.sweep()
  if growth > 0 then
    local from = micros % call('ZCARD', ledger_key)
    for _, copy in ipairs(call('ZRANGE', ledger_key, decimal(from), decimal(from + 3 * growth - 1))) do
      if (tonumber(copy:match('^[^\255]+\255(%d+)')) or now) < now then
        remove(copy)
      end
    end
  end
end
