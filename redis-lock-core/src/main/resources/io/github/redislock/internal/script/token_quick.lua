-- The token strategy when nobody else is involved. Anything more is left to token.lua and queue.lua.

function ops.token_take(owner, millis, entry, stay, tokens, unclaimed, attempt, deadline)
  if not attempt and not ledger and call('EXISTS', queue) == 0 and call('SET', lock, owner, 'NX', 'PX', millis) then
    return reserve_tokens(tokens)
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
  if call('EXISTS', queue) == 1 then
    define_the_rest()
    ops.pass_on(may_grant)
  end
  return 1
end
