-- The processes waiting for a key, in one sorted set. Each has two members: its entry, scored by arrival in
-- microseconds, and '~' plus its entry, scored by expiry in milliseconds, which is a thousand times smaller.
-- An entry is 'm', 'r' or 'p' (mutex, reader, permit) followed by the process's wake-up channel.
-- A process that would accept a grant by message has two more, with negative scores: '#' and '$' plus its entry. See
-- mutex.lua. The '!' that 0.2.0 has in their place is only cleaned up, since it expects a short lease.
-- For one that waits for permits, '$' plus its entry says how many, for the sake of finding deadlocks.

-- An entry lives for PLACE ms after its process last asked, which it does every POLL ms. Entries expire when Redis stalls
-- too, so an expired one is only passed over, until a waiter that has been asking on time shows that there was no stall.

local KINDS = {MUTEX = 'm', SHARED = 'r', SEMAPHORE = 'p'}

-- Returns the wake-up channel of the process that an owner id belongs to. A helper key starts with the prefix.
local function channel_of(id)
  return queue:match('^[^\255]*') .. 'wake:' .. id:match('^(.*)|')
end

local function dequeue(entry)
  return call('ZREM', queue, entry, '~' .. entry, '#' .. entry, '$' .. entry, '!' .. entry) > 0
end

-- A queue that has no expired entry. It stays so, since `now` does not move.
local all_live

-- Returns the first `limit` live entries in order, or all of them for -1. With `prune`, it removes the expired ones.
local function waiting(limit, prune)
  local entries = call('ZRANGEBYSCORE', queue, '100000000000000', '+inf', 'LIMIT', '0', limit)
  if not entries[1] or queue == all_live then
    return entries
  end
  local expired = call('ZRANGEBYSCORE', queue, '0', clock:sub(1, -4)) -- That is `now`, as text.
  if not expired[1] then
    all_live = queue
    return entries
  end
  local dead, live = {}, {}
  for _, expiry in ipairs(expired) do
    dead[expiry:sub(2)] = true
    if prune then
      dequeue(expiry:sub(2))
    end
  end
  for _, entry in ipairs(call('ZRANGEBYSCORE', queue, '100000000000000', '+inf')) do
    if not dead[entry] and #live ~= tonumber(limit) then
      live[#live + 1] = entry
    end
  end
  return live
end

-- Returns whether the caller is queued and on time. If it is late, everyone who was asking regularly when it last did
-- gets a little longer, since whatever held it up may have held them up too.
local function keep_places(entry)
  local expiry = tonumber(call('ZSCORE', queue, '~' .. entry))
  if not expiry or expiry > now + $PLACE$ - 2 * $POLL$ then
    return expiry ~= nil
  end
  for _, other in ipairs(call('ZRANGEBYSCORE', queue, decimal(expiry - 1.5 * $POLL$), decimal(now + $POLL$ + 100))) do
    call('ZADD', queue, decimal(now + $POLL$ + 100), other)
  end
  return false
end

-- Wakes the first waiting process, or all the readers at the front. It is only a hint, so a refusal is ignored.
local function wake()
  local first = waiting('1')[1]
  if first and first:sub(1, 1) == 'r' then
    for _, entry in ipairs(waiting('-1')) do
      if entry:sub(1, 1) ~= 'r' then
        break
      end
      redis.pcall('PUBLISH', entry:sub(2), 'w' .. lock)
    end
  elseif first then
    redis.pcall('PUBLISH', first:sub(2), 'w' .. lock)
  end
end

function ops.wake()
  wake()
  return 1
end

local function leave(entry)
  if dequeue(entry) then
    wake()
  end
  return 1
end

function ops.leave(kind, id)
  return leave(KINDS[kind] .. channel_of(id))
end

-- Answers "busy; look again within `millis`", and keeps or gives up the caller's place. It names one of those who have
-- the key, given as `held`, unless that is other code's value: for that it gives only its `hint`, which is
-- '?' and its expiry, or '!' for a key that is being left free for such code. Further arguments are scores and
-- members that go with the place.
local function busy(entry, stay, millis, held, other_size, ...)
  local id = held and (held.sharer or held.attempt or held.owner) or ''
  if stay ~= '$LEAVE$' then
    call('ZADD', queue, 'NX', clock, entry)
    call('ZADD', queue, decimal(now + $PLACE$), '~' .. entry, ...)
    call('PEXPIRE', queue, '5000')
  else
    leave(entry)
  end
  return {-millis, id:find('^rl1|') and id or held and held.hint or '', other_size}
end

-- How long a live entry can go on blocking others if its process has died.
local function entry_life(entry)
  return tonumber(call('ZSCORE', queue, '~' .. entry)) - now + 1
end
