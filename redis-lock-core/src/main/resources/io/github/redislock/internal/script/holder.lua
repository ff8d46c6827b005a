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
  local fields = call('HMGET', record, 'value', 'owner', 'attempt', 'since', 'until', 'permits', 'sharer', 'earlier')
  local ends = tonumber(fields[5])
  local held = {owner = value}
  if fields[1] == value then
    held = {
      owner = fields[2], attempt = fields[3], since = tonumber(fields[4]), permits = fields[6], sharer = fields[7], earlier = fields[8]
    }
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

local function live_holder()
  local held = holder()
  return held and held.left > 0 and held or nil
end
