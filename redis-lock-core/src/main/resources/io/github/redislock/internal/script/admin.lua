-- For operators. Both ignore any key that this library did not write: with an empty prefix, it could be anything.

local function our_holders(limit)
  local readable, held = pcall(holder)
  if not readable or not held or held.left <= 0 then
    return nil
  elseif held.permits then
    local ids = {}
    for _, member in ipairs(call('ZRANGEBYSCORE', shares, decimal(now), '+inf', 'LIMIT', '0', limit)) do
      ids[#ids + 1] = not member:find('%+%d+$') and member or nil -- A lease's further permits name no further holder.
    end
    return held, ids
  end
  local id = held.attempt or held.owner
  return id:find('^rl1|') and held, {id}
end

function ops.describe()
  local held, holders = our_holders('$MAX_PARTIES$')
  if not held then
    return 0
  end
  return {1, held.left, tonumber(held.permits) or -1, holders, waiting('$MAX_PARTIES$')}
end

-- Reply: `released_before`, the time that was left, and the id of each holder, for the caller to replay the release.
function ops.force_release()
  local held, holders = our_holders('-1')
  if not held then
    return 0
  end
  call('DEL', lock, record, shares)
  if ledger then
    ledger.drop()
  end
  local reply = {released_before(held), held.left}
  for _, id in ipairs(holders) do
    reply[#reply + 1] = id:match('^(.*)/%d+$') or id
    redis.pcall('PUBLISH', channel_of(id), 'l' .. lock)
  end
  wake()
  return reply
end
