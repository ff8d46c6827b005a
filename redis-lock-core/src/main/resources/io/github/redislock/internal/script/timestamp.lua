-- The timestamp strategy: the key holds its deadline, and the side record holds its owner. The TTL only cleans up.

local function write_timestamp(replace, since, owner, millis, attempt, deadline)
  -- A caller's deadline is stored as given, but the lock lasts at least as long as the caller's own clock expects.
  local left = math.max(tonumber(millis), (tonumber(deadline) or 0) - now)
  local ends, cleanup_ttl = decimal(now + left), decimal(left + 5000)
  local value = deadline ~= '' and deadline or ends
  since = since or clock
  if replace then
    call('GETSET', lock, value) -- Nothing can run between our GET and this, so the old value is the one just read.
  elseif call('SETNX', lock, value) == 0 then
    return false
  end
  call('PEXPIRE', lock, cleanup_ttl)
  write_record(cleanup_ttl, 'value', value, 'owner', owner, 'attempt', attempt, 'since', since, 'until', ends)
  if ledger then
    ledger.copy_mutex(replace, ends, owner, value, attempt, since, ends)
  end
  return true
end
