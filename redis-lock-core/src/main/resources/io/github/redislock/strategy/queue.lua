-- The processes waiting for a key, in one sorted set. Each has two members: its entry, scored by arrival in
-- microseconds, and '~' plus its entry, scored by expiry in milliseconds, which is a thousand times smaller.
-- An entry is 'm', 'r' or 'p' (mutex, reader, permit) followed by the process's wake-up channel.

-- Returns the first `limit` live entries in order, or all of them for -1.
local function waiting(limit)
  local entries = call('ZRANGEBYSCORE', queue, '100000000000000', '+inf', 'LIMIT', '0', limit)
  local expired = entries[1] and call('ZRANGEBYSCORE', queue, '0', decimal(now)) or {}
  for _, expiry in ipairs(expired) do
    call('ZREM', queue, expiry, expiry:sub(2))
  end
  return expired[1] and waiting(limit) or entries
end

local function dequeue(entry)
  return call('ZREM', queue, entry, '~' .. entry) > 0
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

function ops.leave(entry)
  if dequeue(entry) then
    wake()
  end
  return 1
end

-- Answers "busy; look again within `millis`", and keeps or gives up the caller's place.
local function busy(entry, stay, millis)
  if stay == '1' then
    call('ZADD', queue, 'NX', decimal(micros), entry)
    call('ZADD', queue, decimal(now + 900), '~' .. entry)
    call('PEXPIRE', queue, '900')
  else
    ops.leave(entry)
  end
  return -millis
end

-- How long a live entry can go on blocking others if its process has died.
local function entry_life(entry)
  return tonumber(call('ZSCORE', queue, '~' .. entry)) - now + 1
end
