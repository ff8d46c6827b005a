-- Makes the lock key and its side record cover the shares, of which `last` ends last.
local function cover(permits, last, ends)
  local ttl = decimal(ends - now + 1)
  call('SET', lock, ends, 'PX', ttl)
  call('HSET', record, 'value', ends, 'until', ends, 'permits', permits, 'sharer', last)
  call('PEXPIRE', record, ttl)
  call('PEXPIRE', shares, ttl)
end
