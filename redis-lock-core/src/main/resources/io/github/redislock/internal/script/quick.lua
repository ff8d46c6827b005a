-- The commonest operations, when nobody else is involved. This sets `quickly` to the function for `name`, if there is one.
-- If that returns nothing it has changed nothing, and the work is left to the function of that name in `ops`.
-- Each is first told whether the lock is known to have no queue.
if (name == 'token_take' or name == 'timestamp_take') and queues_found ~= 'all' then
  $include(numbers, record)$
  local write
  if name == 'token_take' then
    $include(token)$
    write = write_token
  else
    $include(timestamp)$
    write = write_timestamp
  end
  function quickly(no_queue, owner, millis, tokens, attempt, deadline)
    if tokens ~= '0' then
      attempt, deadline = nil, nil
    end
    return (no_queue or call('EXISTS', queue) == 0) and not (ledger and ledger.copies('1')[1])
      and write(false, attempt and clock, owner, millis, attempt or owner, deadline or '')
      and (tokens == '0' and micros or reserve_tokens(tokens))
  end

elseif name == 'token_release' then
  $include(free)$
  function quickly(no_queue, owner)
    if redis.pcall('GET', lock) == owner then
      return free(no_queue, lock)
    end
    return not ledger and 0
  end

elseif name == 'timestamp_release' or name == 'release_named' then
  $include(free)$
  function quickly(no_queue, owner, _, attempt)
    local fields = call('HMGET', record, 'value', 'attempt', 'until', 'earlier') -- An attempt has only ever one owner.
    if fields[2] == (attempt or owner) and not fields[4] and (tonumber(fields[3]) or now) >= now
        and redis.pcall('GET', lock) == fields[1] then
      return free(no_queue, lock, record)
    end
  end

elseif name == 'share_take' then
  $include(numbers, member, cover)$
  function quickly(_, owner, millis, wanted, _, permits, taken)
    if wanted == '1' and taken == '1' and call('EXISTS', lock, queue, record, shares) == 0
        and not (ledger and ledger.copies('1')[1]) then
      local member, ends = share(owner, permits, 1), decimal(now + millis)
      call('ZADD', shares, ends, member)
      cover(permits, member, ends)
      if ledger then
        ledger.copy_share(member, permits, nil, ends)
      end
      return reserve_tokens(wanted)
    end
  end

elseif name == 'share_release' then
  $include(member, free)$
  function quickly(no_queue, owner, permits)
    local fields = call('HMGET', record, 'sharer', 'value')
    if fields[1] == share(owner, permits, 1) and redis.pcall('GET', lock) == fields[2] and tonumber(fields[2]) >= now then
      local members = call('ZRANGE', shares, '0', '1')
      if members[1] == fields[1] and not members[2] then
        return free(no_queue, lock, record, shares)
      end
    end
  end

elseif name == 'token_extend' and not ledger then -- A lease's renewal is sent with the lock key alone, so it must be settled here.
  function quickly(_, owner, millis)
    return redis.pcall('GET', lock) == owner and call('PEXPIRE', lock, millis) or 0
  end

elseif name == 'once' then
  function quickly()
    if ledger then
      return ledger.once()
    end
    $include(once)$
    return runs
  end
end
