-- Replaces the side record, which says who owns a value that cannot say so itself.
local function write_record(ttl, ...)
  -- Every record has a `value`. So if each field is new there was none before, and no other field is left over.
  if redis.pcall('HSET', record, ...) ~= select('#', ...) / 2 then
    call('DEL', record)
    call('HSET', record, ...)
  end
  call('PEXPIRE', record, ttl)
end
