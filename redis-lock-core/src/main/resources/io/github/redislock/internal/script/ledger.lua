-- The second copy of every lock, for a server that can evict. It is a sorted set with no TTL, which the volatile-*
-- policies never evict. Where slots can move, each has its own, which moves with it. Where any key can be evicted, the
-- whole server has one: if that goes, the caller is told, and treats it like a restart. A Cluster node may need both.
--
-- All scores are zero, so that the members sort as text. Each is these fields, joined by the byte 255:
--   lock key, deadline, permits, owner                                for a share
--   lock key, deadline, '', owner, value, attempt, since, until       for a mutex
--   the byte 254 and a call's id, deadline, time                      for a call that has run: see `once`
-- A member that starts with 255 names an epoch.
$include(numbers)$
ledger = {}
local of_server, index, of_calls, main, spare, both, growth

local function add(ends, ...)
  local copy = table.concat({lock, ends, ...}, '\255')
  growth = growth + call('ZADD', main, '0', copy)
  if spare then
    call('ZADD', spare, '0', copy)
  end
end

local function remove(key, copy)
  local removed = call('ZREM', key, copy)
  growth = growth - (key == main and removed or 0)
end

-- The second spelling came with Redis 6.2. It is for an ACL that allows only that one, as 0.2.0 advised.
local function copies_in(key, limit, name)
  local to = '(' .. (name or lock) .. '\255'
  local from = to .. ':'
  local found = redis.pcall('ZREVRANGEBYLEX', key, from, to, 'LIMIT', '0', limit)
  return found.err and call('ZRANGE', key, from, to, 'BYLEX', 'REV', 'LIMIT', '0', limit) or found
end

function ledger.turn_to(of_slot)
  main = of_server ~= '' and of_server or of_slot
  spare = of_slot ~= '' and of_slot ~= main and of_slot
  both, growth = {main, spare or nil}, 0
end

-- Any of the keys may be empty. Returns false if the server's has been evicted.
function ledger.open(epoch, of_slot, of_whole_server, recovery_record, members, index_of_ledgers)
  of_server, index = of_whole_server, index_of_ledgers
  ledger.turn_to(of_slot)
  of_calls = main
  call('ZREM', main, '') -- A full server lets a script go on once it has written, and locks are small.
  if of_server == '' then
    return true
  end
  if members ~= '' then -- Keeps these in use, so that they are no likelier to be evicted than the ledger.
    call('HGET', recovery_record, '')
    call('ZCARD', members)
  end
  return call('ZSCORE', main, '\255' .. epoch)
end

-- Returns this lock's copies, the longest-lived first. Those that were made on another node are only in the spare.
function ledger.copies(limit)
  local latest = spare and copies_in(spare, '1')[1]
  if latest and not call('ZSCORE', main, latest) then
    for _, copy in ipairs(copies_in(spare, '-1')) do
      growth = growth + call('ZADD', main, '0', copy)
    end
  end
  return copies_in(main, limit)
end

function ledger.drop()
  for _, key in ipairs(both) do
    for _, copy in ipairs(copies_in(key, '-1')) do
      remove(key, copy)
    end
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
  for _, key in ipairs(old_ends and both or {}) do
    remove(key, table.concat({lock, decimal(tonumber(old_ends)), permits, owner}, '\255'))
  end
  if ends then
    add(ends, permits, owner)
  end
end

local function call_name()
  return '\254' .. once_key:match('%x+$')
end

-- Returns when this very call first ran, if it has.
function ledger.first_run()
  local copy = copies_in(of_calls, '1', call_name())[1]
  return copy and tonumber(copy:match('%d+$'))
end

-- Takes the place of `once`, whose key could be evicted.
function ledger.once()
  if ledger.first_run() then
    return 2
  end
  lock = call_name()
  add(ARGV[1], clock)
  return 1
end

-- Nothing in the ledger expires. So for each member that it gained, this looks at three somewhere and removes the dead.
-- It also tells the heartbeats of a slot's ledger, so that they remove what is left when no more locks come: see sweep.lua.
function ledger.sweep()
  local LEFT_TO_HEARTBEATS = 500
  for _, key in ipairs(growth > 0 and both or {}) do
    local size = call('ZCARD', key)
    local from = size > (key == of_server and LEFT_TO_HEARTBEATS or 0) + growth and micros % size
    for _, copy in ipairs(from and call('ZRANGE', key, decimal(from), decimal(from + 3 * growth - 1)) or {}) do
      if (tonumber(copy:match('^[^\255]+\255(%d+)')) or now) < now then
        call('ZREM', key, copy)
      end
    end
  end
  if growth > 0 and index ~= '' then
    call('ZADD', index, 'NX', decimal(now + 10000), spare or main)
  end
end
