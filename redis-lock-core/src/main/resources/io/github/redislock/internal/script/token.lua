-- The token strategy: the key holds its owner's id, and its TTL is the lease. Only a lock with a `since`, which
-- is one that is named or replayed, has a side record.

local function write_token(replace, since, owner, millis, attempt, deadline)
  if deadline ~= '' then
    millis = decimal(math.max(tonumber(millis), deadline - now))
  end
  if replace then
    call('SET', lock, owner, 'PX', millis)
  elseif not call('SET', lock, owner, 'NX', 'PX', millis) then
    return false
  end
  if since then
    write_record(millis, 'value', owner, 'owner', owner, 'attempt', attempt, 'since', since)
  end
  if ledger then
    ledger.copy_mutex(replace, decimal(now + millis), owner, owner, since and attempt or '', since or '', '')
  end
  return true
end
