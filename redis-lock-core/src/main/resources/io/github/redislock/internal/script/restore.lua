-- Putting back from the ledger what was evicted. This runs before each operation, so that no other code needs to know.

local function fields(copy)
  local found = {}
  for field in (copy .. '\255'):gmatch('([^\255]*)\255') do
    found[#found + 1] = field
  end
  return unpack(found, 2)
end

local function restore_mutex(present, ends, owner, value, attempt, since, deadline)
  local ttl = decimal(ends - now + 1)
  if present and present ~= value then
    return ledger.drop() -- A client that keeps no ledger has taken it.
  elseif not present then
    call('SET', lock, value, 'PX', ttl)
  end
  if attempt ~= '' and call('EXISTS', record) == 0 then
    write_record(ttl, 'value', value, 'owner', owner, 'attempt', attempt, 'since', since, 'until', deadline)
  end
end

local function restore_shares(present, permits)
  if present and call('EXISTS', record, shares) == 2 then
    return
  elseif present and (not tonumber(present) or call('HGET', record, 'owner')) then
    return ledger.drop()
  end
  for _, copy in ipairs(ledger.copies('-1')) do
    local ends, size, owner = fields(copy)
    call('ZADD', shares, ends, owner)
    permits = tonumber(ends) >= now and tonumber(size) < tonumber(permits) and size or permits
  end
  cover_shares(permits)
end

local function restore(ends, permits, ...)
  if tonumber(ends) < now then
    return ledger.drop()
  end
  local present = redis.pcall('GET', lock)
  if permits == '' then
    restore_mutex(present, ends, ...)
  else
    restore_shares(present, permits)
  end
end

function ledger.restore()
  local latest = ledger.copies('1')[1]
  if latest then
    restore(fields(latest))
  end
end
