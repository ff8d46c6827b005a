-- Shared locks and semaphores. `shares` scores each permit that is out by its deadline, and the lock key holds the
-- latest of them, so that every other kind of client sees a lock. A shared lock is a semaphore whose permits are '0':
-- no limit. The side record's permits are never above the size that any holder gave.

-- Returns the owner id of one of the leases that a request wins.
local function lease_id(owner, number)
  return number == 1 and owner or owner .. '.' .. number
end

-- Gives `owner` its permits until `ends`, or with nil takes them away. Returns whether it had them.
local function set_shares(owner, permits, taken, ends)
  local had
  for number = 1, tonumber(taken) do
    local member = share(owner, permits, number)
    if ledger then
      ledger.copy_share(member, permits, call('ZSCORE', shares, member), ends)
    end
    -- First, because at maxmemory a script may not start with a write that allocates.
    had = call('ZREM', shares, member) > 0
    if ends then
      call('ZADD', shares, ends, member)
    elseif not had then
      break
    end
  end
  return had
end

-- Makes the lock key last as long as the last share, and returns whether there is one.
local function cover_shares(permits)
  local last = call('ZRANGE', shares, '-1', '-1', 'WITHSCORES')
  local ends = tonumber(last[2])
  if not ends or ends < now then
    call('DEL', lock, record, shares)
    return false
  end
  cover(permits, last[1], decimal(ends))
  return true
end

-- Returns the smallest of `permits` and the holders' sizes, and a holder's size that differs, if there is one.
local function smallest_size(held, permits)
  if not held or held.permits == permits then
    return permits
  end
  local least, other = tonumber(permits), nil
  for _, member in ipairs(call('ZRANGEBYSCORE', shares, decimal(now), '+inf')) do
    local size = tonumber(member:match('/(%d+)[+%d]*$') or held.permits)
    least, other = math.min(least, size), size ~= tonumber(permits) and size or other
  end
  return decimal(least), other
end

local function is_same_kind(held, permits)
  return held.permits and (held.permits == '0') == (permits == '0')
end

-- Returns the size that applies, if `owner` has a live share.
local function share_of(owner, permits)
  local held = holder()
  local ends = held and held.permits and tonumber(call('ZSCORE', shares, share(owner, permits, 1)))
  return ends and ends >= now and held.permits
end

-- Readers at the front of the queue enter together. Permits go to one process at a time, so that those who want few
-- cannot starve one who wants many.
function ops.share_take(owner, millis, wanted, stay, permits, taken)
  local entry = (permits == '0' and KINDS.SHARED or KINDS.SEMAPHORE) .. channel_of(owner)
  local on_time = keep_places(entry)
  local held = holder()
  local out, resent = 0, false
  if held and held.left > 0 then
    if not is_same_kind(held, permits) then
      return busy(entry, stay, held.left, held)
    end
    call('ZREMRANGEBYSCORE', shares, '0', decimal(now - 1))
    for number = 1, tonumber(wanted) do
      if not set_shares(lease_id(owner, number), permits, taken, nil) then
        break
      end
      resent = true
    end
    out = call('ZCARD', shares)
  else
    held = nil
  end

  local size, other = smallest_size(held, permits)
  local function wait(longest)
    if permits ~= '0' and stay ~= '$LEAVE$' then
      call('ZADD', queue, '-' .. taken, '$' .. entry)
    end
    return busy(entry, stay, longest, held, other)
  end
  local entries = resent and {} or waiting('-1', on_time)
  for _, ahead in ipairs(entries) do
    if ahead == entry then
      break
    elseif permits ~= '0' or ahead:sub(1, 1) ~= 'r' then
      return wait(entry_life(ahead))
    end
  end
  local leases = permits == '0' and tonumber(wanted) or math.min(math.floor((size - out) / taken), tonumber(wanted))
  if leases <= 0 then
    return wait(call('ZRANGE', shares, '0', '0', 'WITHSCORES')[2] - now + 1)
  end

  if not held then
    call('DEL', record, shares) -- Shares that outlived their lock key are lost, and must not come back.
  end
  for number = 1, leases do
    set_shares(lease_id(owner, number), permits, taken, decimal(now + millis))
  end
  cover_shares(size)
  if #entries > 0 and dequeue(entry) and permits ~= '0' and size - out > leases * taken then
    wake()
  end
  return {reserve_tokens(wanted), leases, other}
end

function ops.share_extend(owner, millis, permits, taken)
  local size = share_of(owner, permits) 
  if not size then
    return 0
  end
  set_shares(owner, permits, taken, decimal(now + millis))
  cover_shares(size)
  return 1
end

function ops.share_release(owner, permits, taken)
  local size = share_of(owner, permits)
  if not size then
    return 0
  end
  set_shares(owner, permits, taken, nil)
  if not cover_shares(size) or permits ~= '0' then
    wake()
  end
  return 1
end

-- Turns the owner's mutex into a share, and lets the readers at the front of the queue in.
function ops.downgrade(owner, millis)
  local held = holder()
  if not held or held.left <= 0 or held.permits or held.owner ~= owner then
    return ops.share_extend(owner, millis, '0', '1')
  end
  call('DEL', lock, record, shares)
  if ledger then
    ledger.drop()
  end
  set_shares(owner, '0', '1', decimal(now + millis))
  cover_shares('0')
  wake()
  return 1
end

-- Tells whether a lease of any kind is still there, and changes nothing: other code may have extended its key.
-- A named lock that has been extended has another attempt, and is still the same.
function ops.holds(id, permits, name)
  local held = live_holder()
  return held and ((held.attempt or held.owner) == id or held.owner == name or share_of(id, permits)) and 1 or 0
end
