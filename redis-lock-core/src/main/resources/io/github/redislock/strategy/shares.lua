-- Shared locks and semaphores. `shares` scores each holder by its deadline, and the lock key holds the latest of
-- them, so that every other kind of client sees a lock. A shared lock is a semaphore whose permits are '0': no limit.

local function seat(owner, number)
  return number == 1 and owner or owner .. '.' .. number
end

-- Makes the lock key last as long as the last share, and returns whether there is one.
local function cover_shares(permits)
  local ends = tonumber(call('ZRANGE', shares, '-1', '-1', 'WITHSCORES')[2])
  if not ends or ends < now then
    call('DEL', lock, record, shares)
    return false
  end
  local value, ttl = decimal(ends), decimal(ends - now + 1)
  call('SET', lock, value, 'PX', ttl)
  call('HSET', record, 'value', value, 'until', value, 'permits', permits)
  call('PEXPIRE', record, ttl)
  call('PEXPIRE', shares, ttl)
  return true
end

-- Returns the permits setting if `owner` has a live share.
local function share_of(owner)
  local held = holder()
  return held and held.permits and (tonumber(call('ZSCORE', shares, owner)) or 0) >= now and held.permits
end

function ops.share_take(owner, millis, entry, stay, wanted, permits)
  local held = holder()
  local taken, resent = 0, false
  if held and held.left > 0 then
    if not held.permits or (held.permits == '0') ~= (permits == '0') then
      return busy(entry, stay, held.left)
    elseif held.permits ~= permits then
      error('PERMITS ' .. held.permits, 0)
    end
    call('ZREMRANGEBYSCORE', shares, '0', decimal(now - 1))
    for number = 1, tonumber(wanted) do
      if call('ZREM', shares, seat(owner, number)) == 0 then
        break
      end
      resent = true
    end
    taken = call('ZCARD', shares)
  else
    held = nil
  end

  local free = permits == '0' and math.huge or permits - taken
  local entries = resent and {} or waiting('-1')
  for _, ahead in ipairs(entries) do
    if ahead == entry then
      break
    end
    free = free - 1
    if free <= 0 or ahead:sub(1, 1) ~= entry:sub(1, 1) then
      return busy(entry, stay, entry_life(ahead))
    end
  end
  if free <= 0 then
    return busy(entry, stay, held.left)
  end

  if not held then
    call('DEL', record, shares) -- Shares that outlived their lock key are lost, and must not come back.
  end
  local seats, ends = math.min(free, tonumber(wanted)), decimal(now + millis)
  for number = 1, seats do
    call('ZADD', shares, ends, seat(owner, number))
  end
  cover_shares(permits)
  if #entries > 0 and dequeue(entry) and permits ~= '0' and free > seats then
    wake()
  end
  return {reserve_tokens(wanted), seats}
end

function ops.share_extend(owner, millis)
  local permits = share_of(owner)
  if not permits then
    return 0
  elseif millis ~= '0' then
    call('ZREM', shares, owner) -- First, because at maxmemory a script may not start with a write that allocates.
    call('ZADD', shares, decimal(now + millis), owner)
    cover_shares(permits)
  end
  return 1
end

function ops.share_release(owner)
  local permits = share_of(owner)
  if not permits then
    return 0
  end
  call('ZREM', shares, owner)
  if not cover_shares(permits) or permits ~= '0' then
    wake()
  end
  return 1
end
