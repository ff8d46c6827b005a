-- The commonest operations, when nobody else is involved.

local function free(...)
  call('DEL', ...)
  if ledger then
    ledger.drop()
  end
  if contended or not no_queue and call('EXISTS', queue) == 1 then
    define_queueing()
    ops.pass_on()
  end
  return 1
end

-- If this returns nothing it has changed nothing, and the work is left to the function of that name in `ops`. These
-- are branches, not functions, because each function costs time whenever the script runs.
local function quickly(name, owner, ...)
  local write = name == 'token_take' and write_token or name == 'timestamp_take' and write_timestamp
  if write and contended then
    return nil

  elseif write then
    local millis, tokens, attempt, deadline = ...
    if tokens ~= '0' then
      attempt, deadline = nil, nil
    end
    no_record = (attempt or write == write_timestamp) and call('EXISTS', queue, record) == 0
    local taken = (no_record or no_queue or call('EXISTS', queue) == 0) and not (ledger and ledger.copies('1')[1])
      and write(false, attempt and clock(), owner, millis, attempt or owner, deadline or '')
    no_record = false
    return taken and (tokens == '0' and micros or reserve_tokens(tokens))

  elseif name == 'token_release' then
    if redis.pcall('GET', lock) == owner then
      return free(lock)
    end
    return not ledger and 0

  elseif name == 'token_extend' then -- A lease's renewal is sent with the lock key alone, so it must be settled here.
    if not ledger then
      return redis.pcall('GET', lock) == owner and call('PEXPIRE', lock, ...) or 0
    end

  elseif name == 'timestamp_release' or name == 'release_named' then
    local attempt = name == 'release_named' and select(2, ...) or owner
    local fields = call('HMGET', record, 'value', 'attempt', 'until', 'earlier') -- An attempt has only ever one owner.
    if fields[2] == attempt and not fields[4] and (tonumber(fields[3]) or now) >= now
        and redis.pcall('GET', lock) == fields[1] then
      return free(lock, record)
    end

  elseif name == 'once' then
    return ledger and ledger.once() or once(once_key)

  elseif name == 'share_take' then
    local millis, wanted, _, permits, taken = ...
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

  elseif name == 'share_release' then
    local permits = ...
    local fields = call('HMGET', record, 'sharer', 'value')
    if fields[1] == share(owner, permits, 1) and redis.pcall('GET', lock) == fields[2] and tonumber(fields[2]) >= now
        and call('ZCARD', shares) == 1 and call('ZREM', shares, fields[1]) == 1 then
      return free(lock, record)
    end
  end
end
