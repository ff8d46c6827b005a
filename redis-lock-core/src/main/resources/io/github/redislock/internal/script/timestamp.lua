-- The timestamp strategy: the key holds its deadline, and the side record holds its owner. The TTL only cleans up.

local function cleanup_ttl(ends)
  return decimal(ends - now + 5000)
end

local function write_timestamp(replace, since, owner, millis, attempt, deadline)
  -- A caller's deadline is stored as given, but the lock lasts at least as long as the caller's own clock expects.
  local ends = math.max(now + millis, tonumber(deadline) or 0)
  local value = deadline ~= '' and deadline or decimal(ends)
  if replace then
    call('GETSET', lock, value) -- Nothing can run between our GET and this, so the old value is the one just read.
  elseif call('SETNX', lock, value) == 0 then
    return false
  end
  local ttl = cleanup_ttl(ends)
  call('PEXPIRE', lock, ttl)
  vouch(ttl, 'value', value, 'owner', owner, 'attempt', attempt, 'since', decimal(since), 'until', decimal(ends))
  if ledger then
    ledger.copy_mutex(ends, owner, value, attempt, decimal(since), decimal(ends))
  end
  return true
end

writers[TIMESTAMP] = write_timestamp

function ops.timestamp_take(...)
  return take_mutex(TIMESTAMP, ...)
end

function ops.timestamp_extend(...)
  return extend_mutex(write_timestamp, ...)
end
