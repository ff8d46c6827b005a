-- For finding deadlocks. `waits` has a member for each holder of this key that is waiting for another, scored by expiry.
-- A member is the holder's id, a line break, and a text that only the clients read.

function ops.announce(owner, permits, text, millis)
  local member = share(owner, permits, 1) .. '\n' .. text
  call('ZREM', waits, member) -- First, because at maxmemory a script may not start with a write that allocates.
  if millis ~= '0' then
    call('ZREMRANGEBYSCORE', waits, '0', decimal(now))
    call('ZADD', waits, decimal(now + millis), member)
    call('PEXPIRE', waits, millis)
  end
  return 1
end

-- Reply: 1, the size or -1 for a mutex, whether anyone but a reader is queued, how many permits the first in the
-- queue needs, and the members of those who still hold.
function ops.key_state()
  local held = holder()
  if not held or held.left <= 0 then
    return 0
  end
  local reply = {1, tonumber(held.permits) or -1, 0, 0}
  local first = reply[2] > 0 and waiting('1')[1]
  if first then
    reply[4] = first:sub(1, 1) == 'p' and -(call('ZSCORE', queue, '$' .. first) or -1) or reply[2]
  end
  for _, entry in ipairs(held.permits == '0' and waiting('-1') or {}) do
    reply[3] = entry:sub(1, 1) ~= 'r' and 1 or reply[3]
  end
  for _, member in ipairs(call('ZRANGEBYSCORE', waits, decimal(now), '+inf')) do
    local id = member:match('^[^\n]*')
    if held.permits and (tonumber(call('ZSCORE', shares, id)) or 0) >= now or id == held.owner then
      reply[#reply + 1] = member
    end
  end
  return reply
end
