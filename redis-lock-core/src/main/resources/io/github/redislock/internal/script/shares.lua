-- Shared locks and semaphores. `shares` scores each holder by its deadline, and the lock key holds the latest of
-- them, so that every other kind of client sees a lock. A shared lock is a semaphore whose permits are '0': no limit.

local function seat(owner, number)
  return number == 1 and owner or owner .. '.' .. number
end

-- Gives `owner` a share until `ends`, or with nil takes it away. Returns whether it had one.
local function set_share(owner, permits, ends)
  if ledger then
    ledger.copy_share(owner, permits, call('ZSCORE', shares, owner), ends)
  end
  -- First, because at maxmemory a script may not start with a write that allocates.
  local had = call('ZREM', shares, owner) > 0
  if ends then
    call('ZADD', shares, ends, owner)
  end
  return had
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
  local on_time = keep_places(entry)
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
      if not set_share(seat(owner, number), permits, nil) then
        break
      end
      resent = true
    end
    taken = call('ZCARD', shares)
  else
    held = nil
  end

  local free = permits == '0' and math.huge or permits - taken
  local entries = resent and {} or waiting('-1', on_time)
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
    return busy(entry, stay, call('ZRANGE', shares, '0', '0', 'WITHSCORES')[2] - now + 1)
  end

  if not held then
    call('DEL', record, shares) -- Shares that outlived their lock key are lost, and must not come back.
  end
  local seats, ends = math.min(free, tonumber(wanted)), decimal(now + millis)
  for number = 1, seats do
    set_share(seat(owner, number), permits, ends)
  end
  cover_shares(permits)
  if #entries > 0 and dequeue(entry) and permits ~= '0' and free > seats then
    wake()
  end
  return {reserve_tokens(wanted), seats}
end

-- Tells whether a forgotten share could be put back beside whatever is there now.
local function has_room(permits)
  local held = holder()
  if not held or held.left <= 0 then
    call('DEL', record, shares)
    return true
  elseif held.permits ~= permits then
    return false
  end
  call('ZREMRANGEBYSCORE', shares, '0', decimal(now - 1))
  return permits == '0' or call('ZCARD', shares) < tonumber(permits)
end

function ops.share_extend(owner, millis, permits)
  if not share_of(owner) and not (merely_forgotten() and has_room(permits)) then
    return 0
  end
  set_share(owner, permits, decimal(now + millis))
  cover_shares(permits)
  return 1
end

function ops.share_release(owner)
  local permits = share_of(owner)
  if not permits then
    local held = holder()
    return merely_forgotten() and (not held or held.left <= 0 or held.permits) and 1 or 0
  end
  set_share(owner, permits, nil)
  if not cover_shares(permits) or permits ~= '0' then
    wake()
  end
  return 1
end
