-- The commonest operations, when nobody else is involved. Each leaves anything more to the full form in another file.

local function after_release(may_grant)
  if call('EXISTS', queue) == 1 then
    define_the_rest()
    ops.pass_on(may_grant)
  end
  return 1
end

function ops.token_take(owner, millis, entry, stay, tokens, unclaimed, attempt, deadline)
  if not ledger and not attempt then
    if call('EXISTS', queue) == 0 and call('SET', lock, owner, 'NX', 'PX', millis) then
      return reserve_tokens(tokens)
    end
  elseif not ledger and deadline == '' then
    if call('EXISTS', queue, record) == 0 and call('SET', lock, owner, 'NX', 'PX', millis) then
      call('HSET', record, 'value', owner, 'owner', owner, 'attempt', attempt, 'since', clock())
      call('PEXPIRE', record, millis)
      return 1
    end
  end
  define_the_rest()
  return ops.token_contend(owner, millis, entry, stay, tokens, unclaimed, attempt, deadline)
end

function ops.token_extend(owner, millis, attempt, deadline)
  if attempt or ledger or unconfirmed_for then
    define_the_rest()
    return ops.token_rewrite(owner, millis, attempt, deadline)
  end
  return redis.pcall('GET', lock) == owner and call('PEXPIRE', lock, millis) or 0
end

function ops.token_release(owner, may_grant)
  if ledger or unconfirmed_for then
    return ops.release(owner, may_grant)
  elseif redis.pcall('GET', lock) ~= owner then
    return 0
  end
  call('DEL', lock)
  return after_release(may_grant)
end

function ops.release_named(owner, age, remembers, channel_prefix)
  if not ledger and not unconfirmed_for then
    local fields = call('HMGET', record, 'attempt', 'until')
    if fields[1] == remembers and not fields[2] and redis.pcall('GET', lock) == owner then
      call('DEL', lock, record)
      return after_release()
    end
  end
  define_the_rest()
  return ops.release_any_named(owner, age, remembers, channel_prefix)
end

function ops.share_take(owner, millis, entry, stay, wanted, permits, taken)
  if not ledger and wanted == '1' and taken == '1' and call('EXISTS', lock, queue, record, shares) == 0 then
    local member, ends = share(owner, permits, 1), decimal(now + millis)
    call('ZADD', shares, ends, member)
    cover(permits, member, ends)
    return reserve_tokens(wanted)
  end
  define_the_rest()
  return ops.share_contend(owner, millis, entry, stay, wanted, permits, taken)
end

function ops.share_release(owner, permits, taken)
  if not ledger then
    local fields = call('HMGET', record, 'sharer', 'value')
    if fields[1] == share(owner, permits, 1) and redis.pcall('GET', lock) == fields[2] and tonumber(fields[2]) >= now
        and call('ZCARD', shares) == 1 and call('ZREM', shares, fields[1]) == 1 then
      call('DEL', lock, record)
      return after_release()
    end
  end
  define_the_rest()
  return ops.share_leave(owner, permits, taken)
end
