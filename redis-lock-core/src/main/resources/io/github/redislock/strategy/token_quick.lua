-- The token strategy when nobody else is involved. Anything more is left to token.lua and queue.lua.

function ops.token_take(owner, millis, entry, stay, tokens, attempt, deadline)
  if not attempt and call('EXISTS', queue) == 0 and call('SET', lock, owner, 'NX', 'PX', millis) then
    return reserve_tokens(tokens)
  end
  define_the_rest()
  return ops.token_contend(owner, millis, entry, stay, tokens, attempt or owner, deadline or '')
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
  if call('EXISTS', queue) == 1 then
    define_the_rest()
    ops.wake()
  end
  return 1
end
