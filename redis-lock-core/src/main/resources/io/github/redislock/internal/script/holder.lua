-- Reading and recording who holds a key.

-- Describes who holds the lock key, or returns nil if it is absent. `left` is in milliseconds, and is not above zero
-- once a deadline has passed. Raises an error rather than let anything touch a value that is plainly not a lock.
local function holder()
  local value = redis.pcall('GET', lock)
  if not value then
    return nil
  elseif type(value) == 'table' then
    error(value.err:find('WRONGTYPE', 1, true) and 'NOTALOCK' or value.err, 0)
  end
  local fields = call('HMGET', record, 'value', 'owner', 'attempt', 'since', 'until', 'permits', 'sharer')
  local ends = tonumber(fields[5])
  local held = {owner = value}
  if fields[1] == value then
    held = {owner = fields[2], attempt = fields[3], since = tonumber(fields[4]), permits = fields[6], sharer = fields[7]}
    if ends then
      held.left = ends - now + 1
      return held
    end
  end
  local ttl = call('PTTL', lock)
  if ttl >= 0 then
    held.left = ttl + 1
  elseif #value == 13 and value:find('^[1-9]%d*$') then
    -- An older client's deadline. If it overwrote ours while losing a race, our holder's time still counts.
    held.left = math.max(tonumber(value), ends or 0) - now + 1
  else
    error('NOTALOCK', 0)
  end
  return held
end

-- Tells whether the lease is absent only because the server forgot it. No grant is made during the grace, so a newer
-- token in this slot comes from a client that knows nothing of that, and may have been for this very key.
local function merely_forgotten()
  return unconfirmed_for and (tonumber(call('GET', fence)) or 0) <= micros - unconfirmed_for
end

-- Runs another operation for a lease that the server may have forgotten in the last `age` microseconds.
function ops.forgotten(age, name, owner, ...)
  unconfirmed_for = age
  -- If the ledger was evicted, the side record may have been too. The key alone would then pass for somebody else's.
  local value = ledger and call('EXISTS', record) == 0 and call('PTTL', lock) >= 0 and call('GET', lock)
  if value and (value == owner or (#value == 13 and tonumber(value))) and merely_forgotten() then
    call('DEL', lock)
    ledger.drop()
  end
  return ops[name](owner, ...)
end
