-- The token strategy: the key holds its owner's id, and its TTL is the lease.

local function write_token(replace, owner, millis, attempt, deadline)
  if deadline ~= '' then
    millis = decimal(math.max(tonumber(millis), deadline - now))
  end
  if replace then
    call('SET', lock, owner, 'PX', millis)
  elseif not call('SET', lock, owner, 'NX', 'PX', millis) then
    return false
  end
  if attempt ~= owner then
    vouch(millis, 'value', owner, 'owner', owner, 'attempt', attempt, 'since', decimal(micros))
  end
  return true
end

function ops.token_take(owner, millis, entry, stay, tokens, attempt, deadline)
  attempt = attempt or owner
  return take_mutex(write_token, attempt, entry, stay, tokens, owner, millis, attempt, deadline or '')
end

function ops.token_extend(owner, millis)
  if redis.pcall('GET', lock) ~= owner then
    return 0
  elseif millis ~= '0' then
    call('PEXPIRE', lock, millis)
  end
  return 1
end

function ops.token_release(owner)
  if redis.pcall('GET', lock) ~= owner then
    return 0
  end
  call('DEL', lock)
  wake()
  return 1
end
