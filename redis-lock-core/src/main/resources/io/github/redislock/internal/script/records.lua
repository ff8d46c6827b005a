-- Writing the side record, for every kind of lock.

-- Replaces the side record, which says who owns a value that cannot say so itself.
local function write_record(ttl, ...)
  if not no_record then
    call('DEL', record)
  end
  call('HSET', record, ...)
  call('PEXPIRE', record, ttl)
end

-- Returns the member of `shares` for one permit of a lease. It carries the size that its holder gave.
local function share(owner, permits, number)
  return permits == '0' and owner or owner .. '/' .. permits .. (number > 1 and '+' .. number or '')
end

-- Makes the lock key and its side record cover the shares, of which `last` ends last.
local function cover(permits, last, ends)
  local ttl = decimal(ends - now + 1)
  call('SET', lock, ends, 'PX', ttl)
  call('HSET', record, 'value', ends, 'until', ends, 'permits', permits, 'sharer', last)
  call('PEXPIRE', record, ttl)
  call('PEXPIRE', shares, ttl)
end
